import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { ChatId, MessageContext, NamedBuffer, PastMessage, Plugin, ReadonlyBuffer, State } from "#sdk";
import { groupOf, isGroup } from "../groups.ts";
import type { Backlog } from "./backlog.ts";
import { essenceOf, type Line, lineOf, startingWith } from "./lines.ts";
import type { Repertoire, Rules } from "./repertoire.ts";

/** After a longer pause, a line is no answer to the one before. */
const MAX_GAP_SEC = 120;
const CHAIN_LENGTH = 3;
/** Messages come in bursts, and the commands among them should not wait for it. */
const HANG_BACK_MS = 2;
const CHATS = 20_000;

export interface Parts {
  readonly backlog: Backlog;
  readonly repertoire: Repertoire;
  readonly rules: State<Rules>;
  /** Its last line in each chat. */
  readonly said: NamedBuffer<string>;
}

/** Learns from each message, and now and then answers one. */
export class Listener {
  readonly #plugin: Plugin;
  readonly #parts: Parts;
  readonly #cooldownSec: number;
  readonly #history: ReadonlyBuffer<PastMessage>;
  /** Each chat's latest line, which the next one answers, so that it is split into words once. */
  readonly #latest = new LRUCache<ChatId, Line>({ max: CHATS });
  /** Spares the fleet a claim for each message of a cooldown that began here. */
  readonly #quietUntil = new LRUCache<ChatId, number>({ max: CHATS });
  #commands: RegExp | undefined;

  constructor(plugin: Plugin, parts: Parts, cooldownSec: number) {
    this.#plugin = plugin;
    this.#parts = parts;
    this.#cooldownSec = cooldownSec;
    this.#history = plugin.history();
  }

  async hear(ctx: MessageContext): Promise<void> {
    if (!isGroup(ctx.chat)) return;
    await sleep(HANG_BACK_MS);
    try {
      await this.#hear(ctx, groupOf(ctx.chat));
    } catch (err) {
      // Nobody asked it to speak, so when NATS, the database or an account is away it just lets the message pass.
      if (!/^(Coordination|Storage|Action)Error$/.test(Object(err).name)) throw err;
      ctx.log.debug({ err }, "The repeater let a message pass");
    }
  }

  async #hear(ctx: MessageContext, chat: ChatId): Promise<void> {
    const { backlog, repertoire } = this.#parts;
    const known = repertoire.of(chat, ctx);
    const isThis = ({ id, account }: PastMessage) => id === ctx.event.id && account === ctx.account;
    let past = await ctx.recent(this.#history, { last: 2 });
    // Two are enough, unless this one repeats the last or later messages are there already.
    if (past.findIndex(isThis) < past.length - 1 || past[0]?.text === ctx.text) past = await ctx.recent(this.#history);
    const at = past.findLastIndex(isThis);
    const [before, message] = [past[at - 1], past[at]];
    const line = message && this.#lineOf(message);
    if (!line) return;

    const latest = this.#latest.get(ctx.chat);
    this.#latest.set(ctx.chat, line);
    if (before && before.user !== message.user && message.time - before.time <= MAX_GAP_SEC) {
      const cue = (latest?.text === before.text && isSpoken(before) ? latest : this.#lineOf(before))?.cue;
      if (cue !== undefined && cue !== line.cue) backlog.add({ chat, cue, reply: line.text }, message.time);
    }

    if (at < past.length - 1 || message.time < (this.#quietUntil.get(chat) ?? 0)) return;
    const chain = past.slice(past.findLastIndex(({ text }) => text !== message.text) + 1);
    if (chain.some(({ own }) => own)) return;
    const joins = chain.length >= CHAIN_LENGTH && chain.some(({ user }) => user !== message.user);
    const choices = joins ? [line.text] : (known?.replies.get(line.cue) ?? []);
    const allowed = choices.filter((text) => !known?.rules.banned.includes(essenceOf(text)));
    const text = allowed.length > 0 ? allowed[randomInt(allowed.length)] : undefined;
    if (text !== undefined) await this.#say(ctx, chat, text, joins);
  }

  async #say(ctx: MessageContext, chat: ChatId, text: string, joins: boolean): Promise<void> {
    const { repertoire, rules, said } = this.#parts;
    // The history shows its own part in a chain only once that is delivered, and only until someone interrupts.
    if (joins && !(await ctx.claim(`chain ${ctx.chat} ${text}`, { expires: "10m" }))) return;
    if (!(await ctx.claim(`cooldown ${chat}`, { expires: this.#cooldownSec * 1000 }))) return;
    this.#quietUntil.set(chat, ctx.event.time + this.#cooldownSec);
    // An admin may have just spoken to another worker.
    const now = await ctx.get(rules, { chat });
    const isCurrent = repertoire.follow(chat, now);
    if (!(isCurrent || joins) || now.banned.includes(essenceOf(text))) return;
    await ctx.reply(text);
    ctx.append(said, text);
  }

  #lineOf(message: PastMessage): Line | undefined {
    if (!isSpoken(message)) return undefined;
    // Not in `setup`, when later plugins have yet to load.
    this.#commands ??= startingWith(this.#plugin.help().flatMap(({ names, usage }) => [...names, usage]));
    return lineOf(message.text, this.#commands);
  }
}

const isSpoken = ({ own, segments }: PastMessage) => !own && segments.every(({ type }) => type === "text");
