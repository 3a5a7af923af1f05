import type { Cluster } from "#cluster";
import type { Clock } from "#time";
import type { Ledger } from "./ledger.ts";
import type { Shards } from "./shards.ts";

const FORGET_AFTER_MS = 3_600_000;

export interface Expected {
  readonly missingSince?: number;
  readonly drained?: boolean;
}

/** Which shards should be there. One is forgotten when it is drained and gone, replaced, or long missing. */
export class RollCall {
  readonly #ledger: Ledger<string, Expected>;
  readonly #shards: Shards;
  readonly #peers: Cluster["peers"];
  readonly #clock: Clock;

  constructor(
    ledger: Ledger<string, Expected>,
    { shards, cluster }: { shards: Shards; cluster: Cluster },
    clock: Clock,
  ) {
    this.#ledger = ledger;
    this.#shards = shards;
    this.#peers = cluster.peers;
    this.#clock = clock;
  }

  missing(): string[] {
    return this.#absent().filter((name) => !this.#ledger.get(name)?.drained);
  }

  /** An operator has emptied the shard, or given it up, so it may go without an alert. */
  markDrained(name: string): void {
    this.#ledger.set(name, { drained: true });
  }

  /** The leader's to call. */
  update(): void {
    if (!this.#peers.connected) return;
    for (const { name, draining } of this.#shards.live()) {
      // A container that is made anew comes back under another name.
      const [replaced] = this.#ledger.get(name) ? [] : this.missing();
      if (replaced) this.#ledger.set(replaced, undefined);
      if (!draining || !this.#ledger.get(name)?.drained) this.#ledger.set(name, {});
    }
    const now = this.#clock.wall();
    for (const name of this.#absent()) {
      const { missingSince = now, drained } = this.#ledger.get(name) ?? {};
      this.#ledger.set(name, drained || now - missingSince > FORGET_AFTER_MS ? undefined : { missingSince });
    }
  }

  #absent(): string[] {
    return this.#ledger.keys().filter((name) => !this.#shards.get(name));
  }
}
