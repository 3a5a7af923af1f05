import type { AccountId, ChatId } from "#chat";

interface Seat {
  readonly shard: string;
  readonly groups: readonly ChatId[];
}

/** Which shard each account is on, with the counts that placement asks for. */
export class Layout {
  readonly #seats = new Map<AccountId, Seat>();
  readonly #shards = new Map<string, Set<AccountId>>();
  /** For each group, how many of its accounts each shard has. */
  readonly #spread = new Map<ChatId, Map<string, number>>();

  constructor(seats: Iterable<readonly [AccountId, Seat]> = []) {
    for (const [account, seat] of seats) this.set(account, seat);
  }

  seats(): [AccountId, Seat][] {
    return [...this.#seats];
  }

  seatOf(account: AccountId): Seat | undefined {
    return this.#seats.get(account);
  }

  accountsOn(shard: string): ReadonlySet<AccountId> {
    return this.#shards.get(shard) ?? new Set();
  }

  set(account: AccountId, seat: Seat | undefined): void {
    const before = this.#seats.get(account);
    if (before) {
      this.#seats.delete(account);
      this.#shards.get(before.shard)?.delete(account);
      if (this.accountsOn(before.shard).size === 0) this.#shards.delete(before.shard);
      this.#count(before, -1);
    }
    if (!seat) return;
    this.#seats.set(account, seat);
    this.#shards.set(seat.shard, (this.#shards.get(seat.shard) ?? new Set<AccountId>()).add(account));
    this.#count(seat, 1);
  }

  /** How many accounts the shard has besides this one. */
  load(shard: string, besides: AccountId): number {
    return this.accountsOn(shard).size - Number(this.#seats.get(besides)?.shard === shard);
  }

  /** For each shard, how many of the account's groups would have all their accounts there if it went there too. */
  crowding(account: AccountId, groups: readonly ChatId[]): Map<string, number> {
    const own = this.#seats.get(account)?.shard;
    const crowding = new Map<string, number>();
    for (const group of groups) {
      const spread = this.#spread.get(group);
      if (!spread || spread.size > 2) continue;
      let [only, shards] = ["", 0];
      for (const shard of spread.keys()) {
        if (shard === own && spread.get(shard) === 1) continue;
        only = shard;
        shards++;
      }
      if (shards === 1) crowding.set(only, (crowding.get(only) ?? 0) + 1);
    }
    return crowding;
  }

  #count({ shard, groups }: Seat, change: number): void {
    for (const group of groups) {
      const spread = this.#spread.get(group) ?? new Map<string, number>();
      const count = (spread.get(shard) ?? 0) + change;
      if (count > 0) spread.set(shard, count);
      else spread.delete(shard);
      if (spread.size > 0) this.#spread.set(group, spread);
      else this.#spread.delete(group);
    }
  }
}
