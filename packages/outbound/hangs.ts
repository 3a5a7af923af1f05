import type { Accounts, Link } from "#accounts";
import type { AccountId } from "#chat";

const STUCK_AFTER = 3;
const STUCK_MS = 1_800_000;

/** A client can go on hearing while its sends hang. Nothing is sent again, but its groups' next replies go elsewhere. */
export class Hangs {
  readonly #accounts: Accounts;
  /** Messages in a row that ended with no word on their outcome. By link, so that a new connection starts clean. */
  readonly #inARow = new WeakMap<Link, number>();

  constructor(accounts: Accounts) {
    this.#accounts = accounts;
  }

  noteSuccess(account: AccountId, link: Link): void {
    this.#inARow.delete(link);
    if (this.#accounts.isStuck(account)) this.#accounts.apply({ type: "stuck", account, forMs: 0 });
  }

  noteHang(account: AccountId, link: Link): void {
    const inARow = (this.#inARow.get(link) ?? 0) + 1;
    this.#inARow.set(link, inARow);
    if (inARow < STUCK_AFTER || this.#accounts.linkOf(account) !== link) return;
    this.#accounts.apply({ type: "stuck", account, forMs: STUCK_MS });
  }
}
