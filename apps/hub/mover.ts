import type { Accounts } from "#accounts";
import type { Move } from "#admin";
import type { AccountId } from "#chat";
import type { Calls, PeerId } from "#coordination";
import { type Clock, endsWithin, pause } from "#time";
import { hubCalls } from "#worker";
import { hasRoom } from "./placement.ts";
import type { Placer } from "./placer.ts";
import type { Shards } from "./shards.ts";
import type { Sockets } from "./sockets.ts";

/** Longer than a worker waits for an account's queue to empty and then for its return. */
export const RELEASE_MS = 20_000;
const NEWS_MS = 1000;
/** For a client with two sockets to open its second, before the next account of its groups goes. */
const BREATH_MS = 100;
const MISSED_FOR_MS = 300_000;

interface Ports {
  readonly accounts: Accounts;
  readonly shards: Shards;
  readonly placer: Placer;
  readonly sockets: Sockets;
  readonly calls: Calls;
}

/** Moves one account at a time. Each move is checked when its turn comes, since the fleet changes meanwhile. */
export class Mover {
  readonly #ports: Ports;
  readonly #clock: Clock;
  /** Accounts that were let go and did not come back, and when. */
  readonly #missed = new Map<AccountId, number>();
  #moving: AccountId | undefined;

  constructor(ports: Ports, clock: Clock) {
    this.#ports = ports;
    this.#clock = clock;
  }

  /** Resolves to false if the account has meanwhile left `from` by itself. */
  async move({ account, from, to }: Move): Promise<boolean> {
    const { accounts, placer, sockets } = this.#ports;
    if (this.#moving) throw new Error(`Another command is moving ${this.#moving}. Try again when it has ended.`);
    const worker = accounts.homeOf(account);
    if (worker === undefined || placer.whereIs(account) !== from) return false;
    this.checkRoom(account, to);
    this.#checkCompany(account);

    this.#moving = account;
    placer.reserve(account, to, Infinity);
    try {
      sockets.placeDials();
      this.#missed.set(account, this.#clock.now());
      if (!(await this.#release(account, worker))) {
        throw new Error(`${account} was let go and has not connected again. Check that its client redials.`);
      }
      this.#missed.delete(account);
      const found = placer.whereIs(account, true);
      placer.assign(account, { shard: found });
      if (found === to) return true;
      throw new Error(
        `${account} came back to ${found}, not ${to}. Its client must dial the front door, not a worker.`,
      );
    } finally {
      placer.cancel(account);
      this.#moving = undefined;
    }
  }

  /** Throws unless the shard can take the account now. */
  checkRoom(account: AccountId, name: string): void {
    const { shards, placer } = this.#ports;
    const shard = shards.get(name);
    if (!shard) throw noSuchShard(name, shards);
    if (shard.draining) throw new Error(`${name} is draining. Undo that with \`oxherd shards drain ${name} --undo\`.`);
    if (!hasRoom(placer.situation().layout, shard, account)) {
      throw new Error(`${name} is full. Move an account off it, or raise its OXHERD_SHARD_CAPACITY.`);
    }
  }

  #checkCompany(account: AccountId): void {
    const { accounts } = this.#ports;
    for (const [other, at] of this.#missed) {
      if (accounts.isOnline(other) || this.#clock.now() - at > MISSED_FOR_MS) this.#missed.delete(other);
      else if (accounts.groupsOf(account).some((group) => accounts.members(group).has(other))) {
        throw new Error(
          `${account} shares a group with ${other}, which has not come back from its move. ` +
            `Bring that one back, or wait ${MISSED_FOR_MS / 60_000} minutes.`,
        );
      }
    }
  }

  async #release(account: AccountId, worker: PeerId): Promise<boolean> {
    const { accounts, calls } = this.#ports;
    let stopWatching = () => {};
    const heard = new Promise<void>((resolve) => {
      stopWatching = accounts.onChange(
        (change) => change.type === "connected" && change.account === account && resolve(),
      );
    });
    try {
      const released = hubCalls(calls).release.call(worker, account, { timeoutMs: RELEASE_MS });
      const cameBack = await released.catch(({ message }) => {
        throw new Error(`The worker of ${account} did not finish letting it go. ${message}`);
      });
      if (!cameBack) return false;
      await endsWithin(this.#clock, NEWS_MS, heard);
      await pause(this.#clock, BREATH_MS);
      return true;
    } finally {
      stopWatching();
    }
  }
}

export function noSuchShard(name: string, shards: Shards): Error {
  const names = shards.live().map((shard) => shard.name);
  return new Error(`No live worker has the shard ${name}. There are: ${names.sort().join(", ") || "none"}.`);
}
