/**
 * A strict fake of Telegram's Bot API, on a real loopback HTTP server.
 *
 *     const tg = await FakeTelegram.start();
 *     const [a, b] = tg.bots("a_bot", { username: "b_bot", privacy: false });
 *     await startRuntime(plugins, tg.settings());
 *     const alice = a.chatWith("alice");
 *     alice.say("/start");
 *     expect(await alice.replies(1)).toMatchObject([{ by: a, text: "Hello", buttons: [["Next"]] }]);
 *     alice.press("Next");
 *     const group = tg.group([a, b], { admins: [b] });
 *     group.say("alice", ["/hush ", mention("bob")]);
 *     expect(tg.broken).toEqual([]);
 *     await tg.close();
 *
 * People are names, bots are objects, and `tg.id(either)` is the number. Content is a string, or a list of strings,
 * `mention()`, `quote()`, `photo()` and `file()`. In a group, `say` and `press` take the person first.
 *
 *     any chat   say, album, press, replies(n), texts(n), visible, last, chat (Oxherd's id for it)
 *     private    block, unblock
 *     group      topic, join, leave, kick, promote, demote, restrict, askToJoin, migrate
 *     bot        chatWith, emit, fail, hold, called, calls, polling, unconfirmed, commands, webhook, nextUpdateId
 *
 * `replies(n)` waits for n messages sent or edited (`edited: true`), and returns all since it was last called. Waits fail
 * after 20 seconds.
 *
 * `limits` is `false` (the default) for none, `true` for Telegram's own, or some of `{ chatPerSec, groupPerMin,
 * botPerSec, startsPerMin }`. A call past one gets 429 and a line in `broken`, as does one that ignores `retry_after`.
 * For a load, `say` in a loop is cheap, `record: false` keeps no calls or messages, and `onSend` sees each reply.
 */
import { once } from "node:events";
import { createServer } from "node:http";
import { Bot } from "./telegram/bot.js";
import { Group } from "./telegram/group.js";
import { Limits } from "./telegram/limits.js";
import { serve } from "./telegram/wire.js";

export { until } from "./fleet/until.js";
export { file, mention, photo, quote } from "./telegram/content.js";

// Past 2^32, as real ids are. Never reused, so that the tests of a file can share a database.
let lastId = 5_000_000_000;

export class FakeTelegram {
  fleet = [];
  groups = new Map();
  files = new Map();
  /** How many messages the bots have sent or edited. */
  sent = 0;
  /** Called with each of those, and its chat. */
  onSend;
  #people = new Map();
  #peopleById = new Map();
  #server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => serve(this, request, response));

  static async start(options) {
    const tg = new FakeTelegram(options);
    await once(tg.#server.listen(0, "127.0.0.1"), "listening");
    tg.url = `http://127.0.0.1:${tg.#server.address().port}`;
    return tg;
  }

  /** `now` is Telegram's clock in milliseconds. */
  constructor({ limits = false, record = true, now = () => performance.timeOrigin + performance.now(), onSend } = {}) {
    Object.assign(this, { record, now, onSend, limits: new Limits(limits, now) });
  }

  get broken() {
    return this.limits.broken;
  }

  /** Oxherd's settings for these bots, with limits that match. */
  settings(bots = this.fleet) {
    return { telegramBots: bots.map(({ token }) => ({ token, apiRoot: this.url })), ...this.limits.settings() };
  }

  /** The same as environment variables, for a process. */
  env(bots = this.fleet) {
    const tokens = bots.map(({ token }) => token).join(",");
    const settings = { telegramTokens: tokens, telegramApiRoot: this.url, ...this.limits.settings() };
    const variableOf = (key) => `OXHERD_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
    return Object.fromEntries(Object.entries(settings).map(([key, value]) => [variableOf(key), `${value}`]));
  }

  /** Makes a bot for each username or `{ username, privacy }`. Privacy mode is on, as it is for a new bot. */
  bots(...kinds) {
    const bots = kinds.map((kind) => new Bot(this, typeof kind === "string" ? { username: kind } : kind));
    this.fleet.push(...bots);
    return bots;
  }

  /** Makes a group without notices. Options: `type` ("supergroup", "forum" or "group"), `admins`, `owner`. */
  group(bots, options) {
    return new Group(this, bots, options);
  }

  /** The user that a bot, name or number stands for. `fields` change a person: `{ language_code: "ru" }`. */
  user(who, fields) {
    if (typeof who === "number") return this.#peopleById.get(who) ?? this.fleet.find(({ id }) => id === who)?.user;
    if (typeof who !== "string") return who.user ?? who;
    if (!this.#people.has(who)) {
      const person = { id: this.nextId(), is_bot: false, first_name: who, username: who };
      this.#people.set(who, person);
      this.#peopleById.set(person.id, person);
    }
    return Object.assign(this.#people.get(who), fields);
  }

  id(who) {
    return this.user(who).id;
  }

  nextId() {
    return ++lastId;
  }

  seconds() {
    return Math.floor(this.now() / 1000);
  }

  async close() {
    const closed = once(this.#server.close(), "close");
    this.#server.closeAllConnections();
    await closed;
  }
}
