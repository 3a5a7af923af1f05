/**
 * A fake QQ for end-to-end tests. Its accounts dial the server over real reverse WebSockets, and know only the wire.
 *
 *     const qq = new FakeQQ({ url, token });
 *     const [a, b, c] = qq.accounts("napcat", "lagrange", { dialect: "gocq", split: true });
 *     const group = qq.group([a, b, c], { admins: [c] });
 *     await qq.connect();
 *     group.say("alice", [at(b), " /ping"]);
 *     expect(await group.replies(1)).toMatchObject([{ by: b, text: "pong" }]);
 *     qq.close();
 *
 * People are names, accounts are objects, and `qq.id(either)` is the QQ number. Content is a string, or a list of
 * strings, `at()`, `quote()`, `image()` and plain OneBot segments.
 *
 * Whatever happens changes the world at once and returns its copies. The option `to` names the accounts that get theirs
 * now, and `deliver` hands over others in any order: `group.say("alice", "hi", { to: [b] }).deliver(c, a)`. So a lost
 * notice is `group.mute(a, 600, { to: [] })`.
 *
 *     group      say, recall, mute, muteAll, promote, demote, join, leave, kick, poke, askToJoin, invite
 *     private    a.chatWith("alice") has say and askToBeFriends
 *     any chat   replies(n), texts(n), onReply, refused
 *     account    connect, disconnect, deaf, hang, logOut, logIn, heartbeat, override, called, calls, emit, sendRaw
 *
 * The dialect "v12" speaks OneBot 12, and accounts with the same `client: new V12Client()` share a socket. With
 * `listener: await Listener.open()`, an account or a `V12Client` waits to be dialled at `listener.url`.
 *
 * Waits fail after 20 seconds. `replies(n)` returns all that came since it was last called, so an extra reply shows up
 * there or in the next call: to prove silence, ask something else and expect only that answer.
 */
import { Account } from "./fleet/account.js";
import { Group } from "./fleet/group.js";
import { nextNumber } from "./fleet/numbers.js";

export { at, image, quote } from "./fleet/content.js";
export { DIALECTS } from "./fleet/dialects.js";
export { Listener } from "./fleet/listener.js";
export { until } from "./fleet/until.js";
export { V12Client } from "./fleet/v12.js";

export class FakeQQ {
  fleet = [];
  groups = new Map();
  #ids = new Map();
  #names = new Map();

  /** `now` is QQ's clock in milliseconds. The rest are defaults for every account: see `Account`. */
  constructor({ now = Date.now, ...defaults } = {}) {
    this.seconds = () => Math.floor(now() / 1000);
    this.defaults = defaults;
  }

  /** Makes an account for each dialect name or object of options. They are not connected yet. */
  accounts(...kinds) {
    const accounts = kinds.map(
      (kind) => new Account(this, { ...this.defaults, ...(typeof kind === "string" ? { dialect: kind } : kind) }),
    );
    this.fleet.push(...accounts);
    return accounts;
  }

  /** Makes a group without notices, so do it before connecting. Options: `id`, `owner`, `admins`. */
  group(members, options) {
    const group = new Group(this, members, options);
    this.groups.set(group.id, group);
    return group;
  }

  /** Connects every account that is not connected. */
  async connect(options) {
    await Promise.all(this.fleet.filter((account) => !account.connected).map((account) => account.connect(options)));
  }

  /** Resolves once the server has read all that was sent so far. Its handlers may still be running. */
  async flushed() {
    await Promise.all(this.fleet.map((account) => account.flushed()));
  }

  close() {
    for (const account of this.fleet) account.disconnect();
  }

  /** The QQ number of an account, of a person's name, or of itself. */
  id(who) {
    if (typeof who !== "string") return who.id ?? who;
    if (!this.#ids.has(who)) {
      const id = nextNumber();
      this.#ids.set(who, id);
      this.#names.set(id, who);
    }
    return this.#ids.get(who);
  }

  nameOf(id) {
    return this.#names.get(id) ?? `用户${id}`;
  }
}
