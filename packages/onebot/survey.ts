import type { AccountId } from "#chat";
import type { Call } from "./connection.ts";
import type { Context } from "./context.ts";
import type { Dialect } from "./dialect.ts";
import type { Facts, Group, Groups } from "./groups.ts";
import type { QqClock } from "./qq-clock.ts";
import { type Fields, toFields, toId, toNumber, toRole } from "./wire.ts";

const LIST_EVERY_MS = 600_000;
const FIRST_LIST_RETRY_MS = 2000;
const MUTES_EVERY_MS = 120_000;
/** A client may not yet show a mute that it has only just announced. */
const MUTE_SETTLES_MS = 30_000;
const STALE_AFTER_MS = 3_600_000;
const RETRY_AFTER_MS = 60_000;
const CHECK_TIMEOUT_MS = 10_000;
const RECHECK_TIMEOUT_MS = 3000;
export const ACCOUNT_CHECKS_PER_SWEEP = 5;

interface Source {
  readonly self: number;
  readonly id: AccountId;
  readonly dialect: Dialect;
  readonly groups: Groups;
  readonly qqClock: QqClock;
  readonly call: Call;
}

/** Asks one connected client which groups its account is in, and its role and mute in each. */
export class Survey {
  readonly #client: Source;
  readonly #context: Context;
  /** Groups that are active, muted or in doubt go before the rest. */
  readonly #urgent = new Set<Group>();
  readonly #routine = new Set<Group>();
  readonly #rechecks = new Map<number, Promise<unknown>>();
  #relisting: Promise<unknown> | undefined;
  #listAt = Infinity;
  #listRetryMs = FIRST_LIST_RETRY_MS;
  #mutesAt: number;
  #checksLeft = ACCOUNT_CHECKS_PER_SWEEP;
  #checking = false;

  constructor(client: Source, context: Context) {
    this.#client = client;
    this.#context = context;
    this.#mutesAt = context.clock.now() + MUTES_EVERY_MS;
  }

  start(): void {
    // Notices were lost while the client was away.
    for (const group of this.#client.groups.joined()) group.staleAt = 0;
    void this.#keepListed();
  }

  stop(): void {
    this.#urgent.clear();
    this.#routine.clear();
  }

  sweep(now: number): void {
    if (now >= this.#mutesAt) this.#doubtMutes(now);
    if (now >= this.#listAt) void this.#keepListed();
    this.#checksLeft = ACCOUNT_CHECKS_PER_SWEEP;
    this.#askForTurn();
  }

  checkSoon(group: Group): void {
    group.staleAt = this.#context.clock.now() + RETRY_AFTER_MS;
    this.#routine.delete(group);
    this.#urgent.add(group);
    this.#askForTurn();
  }

  /** Asks at once, sharing questions that are already out. Failing to get an answer proves nothing. */
  async recheck(number: number): Promise<unknown> {
    let asking = this.#rechecks.get(number);
    if (!asking) {
      const group = this.#client.groups.get(number);
      this.#relisting ??= this.#list(RECHECK_TIMEOUT_MS).finally(() => {
        this.#relisting = undefined;
      });
      const check = () => this.#check(group, true, RECHECK_TIMEOUT_MS);
      // A standing is kept only for a member, so in doubt the list goes first.
      asking = Promise.allSettled([this.#relisting, group.member ? check() : this.#relisting.then(check)]);
      this.#rechecks.set(number, asking);
      void asking.then(() => this.#rechecks.delete(number));
    }
    return asking;
  }

  async #keepListed(): Promise<void> {
    this.#listAt = Infinity;
    const listed = await this.#list();
    // Spread out, or a fleet that connected together would ask together ever after.
    const spread = 1 + (this.#client.self % 100) / 500;
    this.#listAt = this.#context.clock.now() + (listed ? LIST_EVERY_MS * spread : this.#listRetryMs);
    this.#listRetryMs = listed ? FIRST_LIST_RETRY_MS : Math.min(2 * this.#listRetryMs, LIST_EVERY_MS);
  }

  async #list(timeoutMs?: number): Promise<boolean> {
    const { dialect, groups, call } = this.#client;
    const version = groups.nextVersion();
    const params = dialect === "v12" ? {} : { no_cache: true };
    const answer = await call("get_group_list", params, timeoutMs).catch(() => undefined);
    if (!Array.isArray(answer)) return false;
    const listed = new Map<number, Facts>();
    for (const entry of answer.map(toFields)) listed.set(toId(entry.group_id), { allMuted: this.#allMuted(entry) });
    // An entry that cannot be read might be any of the groups.
    if (listed.has(0)) return false;

    groups.listed(listed, version, this.#context.clock.now());
    for (const group of groups.joined()) if (group.staleAt === 0) this.#routine.add(group);
    this.#askForTurn();
    return true;
  }

  // No notice need come when a mute is lifted.
  #doubtMutes(now: number): void {
    this.#mutesAt = now + MUTES_EVERY_MS;
    for (const group of this.#client.groups.joined()) {
      const { mutedForMs, allMuted } = group.notices;
      if (now - Math.max(mutedForMs?.now ?? -Infinity, allMuted?.now ?? -Infinity) < MUTE_SETTLES_MS) continue;
      if (this.#context.accounts.silence(this.#client.id, group.chat) !== "muted") continue;
      this.checkSoon(group);
      if (group.versions.allMuted && this.#listAt < Infinity) this.#listAt = now;
    }
  }

  #askForTurn(): void {
    if (this.#checking || this.#checksLeft === 0 || this.#urgent.size + this.#routine.size === 0) return;
    this.#context.checks.add(this.#takeTurn);
  }

  readonly #takeTurn = async () => {
    const due = this.#urgent.size > 0 ? this.#urgent : this.#routine;
    const [group] = due;
    if (!group) return;
    due.delete(group);
    this.#checksLeft--;
    this.#checking = true;
    // Some clients fetch a whole member list to bypass their cache, so a first look makes do with it.
    const { role, mutedForMs } = group.versions;
    if (group.member) await this.#check(group, role + mutedForMs > 0, CHECK_TIMEOUT_MS);
    this.#checking = false;
    this.#askForTurn();
  };

  async #check(group: Group, noCache: boolean, timeoutMs: number): Promise<void> {
    const { self, dialect, groups, qqClock, call } = this.#client;
    const { clock } = this.#context;
    // A member has neither role nor mute in OneBot 12.
    if (dialect === "v12") {
      group.staleAt = Infinity;
      return;
    }
    const version = groups.nextVersion();
    const params = { group_id: group.number, user_id: self, no_cache: noCache };
    group.staleAt = clock.now() + RETRY_AFTER_MS;
    const answer = await call("get_group_member_info", params, timeoutMs).then(toFields, () => undefined);
    if (!answer) return;

    const mutedUntil = toNumber(answer.shut_up_timestamp) * 1000;
    const mutedForMs = Number.isFinite(mutedUntil) ? Math.max(0, mutedUntil - this.#qqTime()) : undefined;
    groups.learn(group, { role: toRole(answer.role), mutedForMs }, version);
    // A mute that was read against the client's clock is read again once a message has shown QQ's.
    group.staleAt = clock.now() + (mutedUntil > 0 && !qqClock.confirmed ? 1 : STALE_AFTER_MS);
  }

  #allMuted(entry: Fields): boolean | undefined {
    const flag = toNumber(entry.group_all_shut);
    if (!Number.isNaN(flag)) return flag !== 0;
    // LLBot's form.
    const until = toNumber(entry.shut_up_all_timestamp) * 1000;
    return until === 0 ? false : until > this.#qqTime() || undefined;
  }

  #qqTime(): number {
    const { clock } = this.#context;
    return this.#client.qqClock.read(clock.now()) ?? clock.wall();
  }
}
