import type { Accounts } from "#accounts";
import type { AccountRow, Placement } from "#admin";
import { type AccountId, type ChatId, isPretend } from "#chat";
import type { Instruments } from "#telemetry";
import { Layout } from "./layout.ts";
import type { Ledger } from "./ledger.ts";
import { place, type Situation } from "./placement.ts";
import type { Shards } from "./shards.ts";

export interface Assignment {
  readonly shard?: string | undefined;
  readonly pin?: string | undefined;
  /** Remembered, since they are known only after it has connected. */
  readonly groups: readonly ChatId[];
}

interface Reservation {
  readonly shard: string;
  /** A move's reservation has no end of its own. */
  readonly until: number;
}

const RESERVATION_MS = 5000;
const MAX_STRANGERS = 10_000;
const MAX_REMEMBERED_GROUPS = 200;
/** An account keeps a shard that is gone for this long, since the whole fleet may be stopping worker by worker. */
const SETTLE_MS = 30_000;

/** Says where an account should connect, and follows where it does. */
export class Placer {
  readonly #accounts: Accounts;
  readonly #shards: Shards;
  readonly #ledger: Ledger<AccountId, Assignment>;
  readonly #instruments: Instruments;
  /** The accounts that are online or have a reservation. */
  readonly #layout = new Layout();
  /** The same without strangers: ids that have never connected, which anybody could have made up. */
  readonly #proven = new Layout();
  readonly #reservations = new Map<AccountId, Reservation>();
  readonly #strangers = new Set<AccountId>();
  readonly #changed = new Set<AccountId>();
  /** Accounts whose assignment may differ from what is seen, and when each connected. */
  readonly #unsettled = new Map<AccountId, number>();
  #unnamed = 0;

  constructor(
    { accounts, shards, ledger }: { accounts: Accounts; shards: Shards; ledger: Ledger<AccountId, Assignment> },
    instruments: Instruments,
  ) {
    this.#accounts = accounts;
    this.#shards = shards;
    this.#ledger = ledger;
    this.#instruments = instruments;
    accounts.onChange((change) => {
      const { type, account } = change;
      if (type === "responds" || type === "rest" || type === "stuck" || isPretend(account)) return;
      this.#changed.add(account);
      if (!this.#unsettled.has(account)) this.#unsettled.set(account, instruments.clock.now());
      // The door may have chosen another worker than it was told.
      if (type === "connected" && change.online && !this.isMoving(account)) {
        this.cancel(account);
      }
    });
  }

  /** The shard of an account that is online, or with `evenOffline`, that it last connected to. */
  whereIs(account: AccountId, evenOffline = false): string | undefined {
    if (!evenOffline && !this.#accounts.isOnline(account)) return undefined;
    return this.#shards.nameOf(this.#accounts.homeOf(account));
  }

  isMoving(account: AccountId): boolean {
    return this.#reservations.get(account)?.until === Infinity;
  }

  /** With no account, it places a OneBot 12 socket, which names its accounts only once it has connected. */
  place(account: AccountId | undefined): Placement {
    if (!account) return this.#placeUnnamed();
    const open = this.#shards.open();
    const reserved = open.find(({ name }) => name === this.#reservations.get(account)?.shard);
    // An account that is online may be opening the second of its two sockets.
    const held = reserved ?? this.#shards.get(this.whereIs(account));
    if (reserved) this.reserve(account, reserved.name, RESERVATION_MS);
    if (held) return { shard: held.name, address: held.address };

    const assignment = this.#ledger.get(account);
    const usual = assignment?.pin ?? assignment?.shard;
    if (open.length === 0) return this.#refuse("No worker is taking accounts.");
    if (usual !== undefined && this.#shards.isAwaited(usual)) return this.#refuse(`Waiting for ${usual} to start.`);

    this.#refresh();
    const newcomer = { ...assignment, account, groups: this.#groupsOf(account) };
    const name = place(newcomer, open, this.#layout) ?? (assignment && place(newcomer, open, this.#proven));
    const shard = open.find((candidate) => candidate.name === name);
    if (!shard) return this.#refuse("Every shard is full. Add a worker, or raise OXHERD_SHARD_CAPACITY.");
    this.reserve(account, shard.name, RESERVATION_MS);
    return { shard: shard.name, address: shard.address };
  }

  /** Keeps a seat for the account. One for `Infinity` stays until it is cancelled. */
  reserve(account: AccountId, shard: string, forMs: number): void {
    const until = Math.max(this.#instruments.clock.now() + forMs, this.#reservations.get(account)?.until ?? 0);
    this.#reservations.set(account, { shard, until });
    this.#changed.add(account);
    if (!this.#ledger.get(account) && !this.#accounts.isFleet(account)) this.#strangers.add(account);
    for (const oldest of this.#strangers) {
      if (this.#strangers.size <= MAX_STRANGERS) break;
      this.cancel(oldest);
      this.#instruments.metrics.dropped("too_many_reservations").add();
    }
  }

  cancel(account: AccountId): void {
    this.#reservations.delete(account);
    this.#strangers.delete(account);
    this.#changed.add(account);
  }

  /** For planning moves. */
  situation(): Situation {
    this.#refresh();
    return { open: this.#shards.open(), layout: this.#proven, pinOf: (account) => this.#ledger.get(account)?.pin };
  }

  assign(account: AccountId, change: Pick<Assignment, "shard" | "pin">): void {
    const isShared = (group: ChatId) => Number(this.#accounts.members(group).size > 1);
    const groups = this.#groupsOf(account).toSorted((a, b) => isShared(b) - isShared(a));
    const { shard, pin } = { ...this.#ledger.get(account), ...change };
    this.#ledger.set(account, { shard, pin, groups: groups.slice(0, MAX_REMEMBERED_GROUPS).sort() });
  }

  expire(): void {
    const now = this.#instruments.clock.now();
    for (const [account, { until }] of this.#reservations) if (until <= now) this.cancel(account);
    this.#refresh();
  }

  /** Assigns accounts to where they are found. The leader's to call. */
  adopt(): void {
    const now = this.#instruments.clock.now();
    const open = new Set(this.#shards.open().map(({ name }) => name));
    for (const [account, since] of this.#unsettled) {
      const found = this.whereIs(account);
      const assigned = this.#ledger.get(account)?.shard;
      if (found && assigned && assigned !== found && !open.has(assigned) && now - since < SETTLE_MS) continue;
      this.#unsettled.delete(account);
      this.assign(account, { shard: found ?? assigned ?? this.whereIs(account, true) });
    }
  }

  rows(): AccountRow[] {
    return [...new Set([...this.#ledger.keys(), ...this.#accounts.known()])].map((account) => this.rowOf(account));
  }

  rowOf(account: AccountId): AccountRow {
    const { shard = null, pin = null } = this.#ledger.get(account) ?? {};
    const online = this.#accounts.isOnline(account);
    return { account, online, shard: this.whereIs(account) ?? shard, pin, groups: this.#groupsOf(account).length };
  }

  /** During a move it may be the socket that was let go. Otherwise the shards that have room take turns. */
  #placeUnnamed(): Placement {
    this.#refresh();
    const open = this.#shards.open();
    const move = [...this.#reservations.values()].find(({ until }) => until === Infinity);
    const roomy = open.filter(({ name, capacity }) => this.#proven.accountsOn(name).size < capacity);
    const shard = open.find(({ name }) => name === move?.shard) ?? roomy[this.#unnamed++ % roomy.length];
    return shard ? { shard: shard.name, address: shard.address } : this.#refuse("No shard is open and has room.");
  }

  #groupsOf(account: AccountId): readonly ChatId[] {
    const seen = this.#accounts.groupsOf(account);
    return seen.length > 0 ? seen : (this.#ledger.get(account)?.groups ?? []);
  }

  /** Seats are brought up to date only when asked for, as a connecting account changes once for each of its groups. */
  #refresh(): void {
    for (const account of this.#changed) {
      const shard = this.#reservations.get(account)?.shard ?? this.whereIs(account);
      const seat = shard === undefined ? undefined : { shard, groups: this.#groupsOf(account) };
      this.#layout.set(account, seat);
      this.#proven.set(account, this.#strangers.has(account) ? undefined : seat);
    }
    this.#changed.clear();
  }

  #refuse(refused: string): Placement {
    this.#instruments.metrics.dropped("placement_refused").add();
    return { refused };
  }
}
