import { rendezvous } from "#coordination";
import { type Clock, ExpiringMap } from "#time";

/** A client that has a socket for actions and one for events dials both within this time. */
const TOGETHER_MS = 2000;

/** Picks the shard for each socket. */
export class Chooser {
  readonly #recent: ExpiringMap<string, { shard: string; guessed: boolean }>;

  constructor(clock: Clock) {
    this.#recent = new ExpiringMap(clock, 16_384);
  }

  /** The hub's shard if it is live, else one by hash. An account's sockets stay together if the hub comes or goes. */
  choose(account: string, placed: string | undefined, live: readonly string[]): string | undefined {
    const assigned = live.find((shard) => shard === placed);
    const last = this.#recent.get(account);
    if (last && live.includes(last.shard) && (last.guessed || !assigned)) return last.shard;
    const shard = assigned ?? rendezvous(account, live);
    if (shard) this.#recent.set(account, { shard, guessed: !assigned }, TOGETHER_MS);
    return shard;
  }
}
