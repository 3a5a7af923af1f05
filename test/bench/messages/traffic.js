import { scatter } from "../../support/fleet/numbers.js";
import { FORMS } from "./forms.js";
import { callOf } from "./matchers.js";

export const FIRST_ACCOUNT = 1_800_000_000;
export const FIRST_GROUP = 700_000_000;
const FIRST_PERSON = 900_000_000;
const PEOPLE = 5000;
const CHATTER_PER_REQUEST = 9;

export const WORDS = [
  ..."早上好 周末 开黑 来不来 笑死 真的 我也是 下班 好耶 什么 更新 了 啊 离谱 睡觉 这把 稳了".split(" "),
  ..."ok nice brb thanks wait".split(" "),
];

/** What a fleet's groups say, the same for one seed. */
export class Traffic {
  messages = 0;
  #state;
  #groups;
  #form;
  #matchers;
  #ids = 0;

  /**
   * Makes `groups` groups in `qq`, each with `copies` of its accounts, so that all accounts are about as busy.
   * With `matchers`, a `kind` and a `count`, requests are for those and not for the reference workload.
   */
  constructor(qq, { groups, copies, seed, form = "plain", matchers }) {
    this.#form = FORMS[form];
    this.#matchers = matchers;
    this.#state = Math.imul(seed, 0x9e3779b1) | 1;
    this.#groups = Array.from({ length: groups }, (_, index) => {
      const first = Math.floor((index * qq.fleet.length) / groups);
      const members = Array.from({ length: copies }, (_, k) => qq.fleet[(first + k) % qq.fleet.length]);
      return {
        id: qq.group(members, { id: FIRST_GROUP + index }).id,
        members,
        sequence: 100_000 + this.#below(900_000),
      };
    });
  }

  /** Says nine lines of chatter and a request. Returns the one reply that is due, which no other round shares. */
  round() {
    for (let line = 0; line < CHATTER_PER_REQUEST; line++) this.#say(this.#chatter());
    const ticket = 1_000_000_000 + this.messages;
    if (this.#matchers) {
      const { kind, count } = this.#matchers;
      return { group: this.#say(callOf(kind, this.#below(count), this.#chatter()), `${ticket}`), text: `ok ${ticket}` };
    }
    const [request, text] = this.#request(ticket);
    return { group: this.#say(request), text };
  }

  /** Eight in ten are commands, one has a keyword and one matches a pattern. */
  #request(ticket) {
    const kind = this.#below(10);
    if (kind < 8) return [`/cmd${this.#below(100)}${"ab"[kind % 2]} ${ticket}`, `ok ${ticket}`];
    if (kind === 8) return [`roll${this.#below(5)} ${ticket}`, `roll ${ticket}`];
    const line = `${this.#chatter()} kw${this.#below(10)}x ${ticket}`;
    return [line, `kw ${line}`];
  }

  #chatter() {
    const words = Array.from({ length: 2 + this.#below(this.#form.words - 1) }, () => WORDS[this.#below(WORDS.length)]);
    return words.join(this.#below(2) ? "" : " ");
  }

  /** Each member gets its own frame. */
  #say(text, card = "") {
    const group = this.#groups[this.#below(this.#groups.length)];
    const facts = { group: group.id, person: FIRST_PERSON + this.#below(PEOPLE), card, sequence: ++group.sequence };
    const copy = this.#form.event(text, facts, (limit) => this.#below(limit));
    for (const account of group.members) {
      this.#form.address(copy, account.id, this.nextId());
      account.sendRaw(JSON.stringify(copy));
    }
    this.messages++;
    return group.id;
  }

  nextId() {
    return scatter(++this.#ids) & 0x7fffffff;
  }

  /** xorshift32. */
  #below(limit) {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) % limit;
  }
}
