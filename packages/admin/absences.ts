import type { Accounts } from "#accounts";
import type { AccountId } from "#chat";
import { listed } from "./alerts.ts";
import type { Alert } from "./status.ts";

/** By now it has been given up. */
const RETIRED_MS = 86_400_000;

/** How long each account has been offline. */
export class Absences {
  readonly #accounts: Pick<Accounts, "offline">;
  readonly #graceMs: number;
  #since = new Map<AccountId, number>();

  constructor(accounts: Pick<Accounts, "offline">, graceMs: number) {
    this.#accounts = accounts;
    this.#graceMs = graceMs;
  }

  /** It times absences from the call that first finds them. */
  alerts(now: number): Alert[] {
    const offline = this.#accounts.offline();
    this.#since = new Map(offline.map((account) => [account, this.#since.get(account) ?? now]));
    const overdue = [...this.#since].filter(([, since]) => now - since >= this.#graceMs && now - since < RETIRED_MS);
    if (overdue.length === 0) return [];
    const message = `Offline: ${listed(overdue.map(([account]) => account))}. Check the client and its login.`;
    return [{ code: "account_offline", message }];
  }
}
