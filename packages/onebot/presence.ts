import type { AccountId } from "#chat";
import type { Call } from "./connection.ts";
import type { Context } from "./context.ts";
import type { Dialect } from "./dialect.ts";
import { statusesIn } from "./v12/status.ts";
import { type Fields, toFields } from "./wire.ts";

const PROBE_EVERY_MS = 30_000;
const PROBE_ON_MESSAGE_EVERY_MS = 2000;
const PROBE_TIMEOUT_MS = 3000;
/** For this long after a logout, a message was already on its way. */
const AFTER_LOGOUT_MS = 2000;

interface Source {
  readonly self: number;
  readonly id: AccountId;
  readonly dialect: Dialect;
  readonly call: Call;
}

/** Whether an account is online: its client must be connected, and not have said that QQ logged it out. */
export class Presence {
  readonly #client: Source;
  readonly #context: Context;
  #connected = false;
  #loggedIn = true;
  /** Counts reports, so that a slow probe does not undo a newer one. */
  #reports = 0;
  #heardSinceReport = false;
  #loggedOutAt = -Infinity;
  #probedAt = -Infinity;
  #probing: Promise<void> | undefined;

  constructor(client: Source, context: Context) {
    this.#client = client;
    this.#context = context;
  }

  /** Clients dial only once they are logged in. */
  connected(): void {
    this.#connected = true;
    this.report(true);
  }

  disconnected(): void {
    this.#connected = false;
    this.report(false);
  }

  report(loggedIn: boolean): void {
    const { accounts, clock } = this.#context;
    // Asked at once, a client may still give the status that it had before.
    if (this.#loggedIn && !loggedIn) this.#loggedOutAt = this.#probedAt = clock.now();
    this.#reports++;
    this.#loggedIn = loggedIn;
    this.#heardSinceReport = false;
    accounts.apply({ type: "presence", account: this.#client.id, online: this.#connected && loggedIn });
  }

  heartbeat(online: unknown): void {
    if (this.#isEvidence(online)) this.report(online);
  }

  /** A message from an account that is logged out prompts a question. */
  heardMessage(now: number): void {
    if (this.#loggedIn || now - this.#loggedOutAt < AFTER_LOGOUT_MS) return;
    this.#heardSinceReport = true;
    this.sweep(now);
  }

  sweep(now: number): void {
    if (this.#loggedIn || !this.#connected) return;
    if (now - this.#probedAt < (this.#heardSinceReport ? PROBE_ON_MESSAGE_EVERY_MS : PROBE_EVERY_MS)) return;
    this.#probedAt = now;
    void this.probe();
  }

  /** Asks the client. Never rejects. */
  probe(): Promise<void> {
    this.#probing ??= this.#ask();
    return this.#probing;
  }

  async #ask(): Promise<void> {
    const reports = this.#reports;
    const status = toFields(await this.#client.call("get_status", {}, PROBE_TIMEOUT_MS).catch(() => undefined));
    const online = this.#onlineIn(status);
    this.#probing = undefined;
    if (reports !== this.#reports) return;
    if (this.#isEvidence(online)) this.report(online);
    else if (this.#heardSinceReport) this.report(true);
  }

  #onlineIn(status: Fields): unknown {
    const { dialect, self } = this.#client;
    return dialect === "v12" ? statusesIn(status)?.some((bot) => bot.online && bot.self === self) : status.online;
  }

  // Lagrange says that it is online whatever has happened.
  #isEvidence(online: unknown): online is boolean {
    return online === false || (online === true && this.#client.dialect !== "lagrange");
  }
}
