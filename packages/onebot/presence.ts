import type { Accounts } from "#accounts";
import type { AccountId } from "#chat";
import type { Call } from "./connection.ts";
import type { Dialect } from "./dialect.ts";
import { toFields } from "./wire.ts";

const PROBE_EVERY_MS = 30_000;
const PROBE_ON_MESSAGE_EVERY_MS = 2000;
const PROBE_TIMEOUT_MS = 3000;

interface Source {
  readonly id: AccountId;
  readonly dialect: Dialect;
  readonly call: Call;
}

/** Whether an account is online: its client must be connected, and not have said that QQ logged it out. */
export class Presence {
  readonly #client: Source;
  readonly #accounts: Accounts;
  #connected = false;
  #loggedIn = true;
  /** Counts reports, so that a slow probe does not undo a newer one. */
  #reports = 0;
  #heardSinceReport = false;
  #probedAt = -Infinity;
  #probing: Promise<void> | undefined;

  constructor(client: Source, accounts: Accounts) {
    this.#client = client;
    this.#accounts = accounts;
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
    this.#reports++;
    this.#loggedIn = loggedIn;
    this.#heardSinceReport = false;
    this.#accounts.apply({ type: "presence", account: this.#client.id, online: this.#connected && loggedIn });
  }

  heartbeat(online: unknown): void {
    if (this.#isEvidence(online)) this.report(online);
  }

  /** A message may have been on its way when the account was logged out, so it only prompts a question. */
  heardMessage(now: number): void {
    if (this.#loggedIn) return;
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
    const { online } = toFields(await this.#client.call("get_status", {}, PROBE_TIMEOUT_MS).catch(() => undefined));
    this.#probing = undefined;
    if (reports !== this.#reports) return;
    if (this.#isEvidence(online)) this.report(online);
    else if (this.#heardSinceReport) this.report(true);
  }

  // Lagrange says that it is online whatever has happened.
  #isEvidence(online: unknown): online is boolean {
    return online === false || (online === true && this.#client.dialect !== "lagrange");
  }
}
