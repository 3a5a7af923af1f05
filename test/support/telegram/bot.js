import { until } from "../fleet/until.js";
import { PrivateChat } from "./private-chat.js";
import { Refusal } from "./refusal.js";

const KEPT_MS = 24 * 3_600_000;
const PRESS_KEPT_MS = 150_000;
const ONLY_IF_ASKED_FOR = ["chat_member", "message_reaction", "message_reaction_count"];

export class Bot {
  calls = [];
  commands = [];
  /** Set it to a URL, and polling gets 409. */
  webhook = "";
  /** Set it lower, as after a quiet week. */
  nextUpdateId = 700_000_000;
  /** How often a second poller ended the first one's request. */
  conflicts = 0;
  allowedUpdates = [];
  privateChats = new Map();
  presses = new Map();
  holds = new Map();
  lastMessageId = 0;
  #updates = [];
  #head = 0;
  #poll;
  #lastPoll = {};
  #faults = [];

  constructor(tg, { username, privacy = true }) {
    Object.assign(this, { tg, username, privacy, id: tg.nextId() });
    this.token = `${this.id}:AAH-secret_${username}_0123456789abcdef`;
    this.account = `tg:${this.id}`;
    this.user = { id: this.id, is_bot: true, first_name: username, username };
  }

  /** Whether a `getUpdates` is waiting. */
  get polling() {
    return this.#poll !== undefined;
  }

  get unconfirmed() {
    return this.#updates.length - this.#head;
  }

  chatWith(person) {
    const id = this.tg.id(person);
    if (!this.privateChats.has(id)) this.privateChats.set(id, new PrivateChat(this, person));
    return this.privateChats.get(id);
  }

  /** Queues any update, well formed or not, if its type is allowed now. */
  emit(type, body) {
    const allowed = this.allowedUpdates;
    if (allowed.length > 0 ? !allowed.includes(type) : ONLY_IF_ASKED_FOR.includes(type)) return;
    const expires = this.tg.now() + (type === "callback_query" ? PRESS_KEPT_MS : KEPT_MS);
    const id = this.nextUpdateId++;
    this.#updates.push({ id, expires, update: { update_id: id, [type]: body } });
    this.#poll?.end();
  }

  /**
   * Spoils the next calls of a method. A fault is `{ code, description }`, `{ retryAfter }`, "gateway" (502, not JSON),
   * "hang", "reset" (cut before it takes effect) or "lost-answer" (cut after).
   */
  fail(method, fault, times = 1) {
    for (let i = 0; i < times; i++) this.#faults.push({ method, fault });
  }

  takeFault(method) {
    const index = this.#faults.findIndex((planned) => planned.method === method);
    return index < 0 ? undefined : this.#faults.splice(index, 1)[0].fault;
  }

  /** Keeps calls of a method waiting until the result is called. */
  hold(method) {
    let release;
    this.holds.set(method, new Promise((resolve) => (release = resolve)));
    return () => this.holds.delete(method) && release();
  }

  /** The parameters of every call of a method, once there are `count`. */
  called(method, count = 1) {
    const made = () => this.calls.filter((call) => call.method === method).map(({ params }) => params);
    return until(
      () => made().length >= count && made(),
      () => `${count} of ${method} from ${this.username}`,
    );
  }

  async getUpdates({ offset = 0, limit = 100, timeout = 0, allowed_updates }, response) {
    if (this.webhook) {
      const advice = "use deleteWebhook to delete the webhook first";
      throw new Refusal(409, `Conflict: can't use getUpdates method while webhook is active; ${advice}`);
    }
    if (allowed_updates) this.allowedUpdates = allowed_updates;
    if (this.#poll) {
      this.conflicts++;
      const advice = "make sure that only one bot instance is running";
      this.#poll.end(new Refusal(409, `Conflict: terminated by other getUpdates request; ${advice}`));
    }
    const now = this.tg.now();
    const repeated = offset !== 0 && offset === this.#lastPoll.offset && now - this.#lastPoll.at < 500;
    this.#lastPoll = { offset, at: now };
    this.#confirm(offset, now);
    if (this.unconfirmed === 0 && timeout > 0) await this.#wait(Math.min(timeout, 50), response);
    const batch = this.#updates.slice(this.#head, this.#head + (repeated ? 1 : Math.min(limit, 100)));
    return batch.filter(({ expires }) => expires > now).map(({ update }) => update);
  }

  /** An offset far past the newest update is ignored, which is what lets ids start anew. */
  #confirm(offset, now) {
    const below = offset > this.nextUpdateId + 10 ? 0 : offset;
    const isGone = (entry) => entry && (entry.id < below || entry.expires <= now);
    while (isGone(this.#updates[this.#head])) this.#updates[this.#head++] = undefined;
    if (this.unconfirmed === 0) [this.#updates, this.#head] = [[], 0];
  }

  #wait(seconds, response) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => poll.end(), seconds * 1000);
      const poll = {
        end: (error) => {
          clearTimeout(timer);
          if (this.#poll === poll) this.#poll = undefined;
          error ? reject(error) : resolve();
        },
      };
      this.#poll = poll;
      response.once("close", () => poll.end());
    });
  }

  /** Keeps the output of a failed comparison short. */
  toJSON() {
    return `@${this.username}`;
  }
}
