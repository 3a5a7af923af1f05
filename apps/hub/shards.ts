import { type Report, Reports } from "#admin";
import type { Cluster } from "#cluster";
import type { Settings } from "#config";
import type { PeerId } from "#coordination";
import type { Cancel, Clock } from "#time";
import { hubCalls } from "#worker";
import type { OpenShard } from "./placement.ts";

interface Shard extends OpenShard {
  readonly worker: PeerId;
  readonly address: string;
  readonly draining: boolean;
}

/** The workers that are live and ready, by their shards' names. */
export class Shards {
  readonly reports: Reports;
  readonly #peers: Cluster["peers"];
  readonly #clock: Clock;
  readonly #graceMs: number;
  readonly #awaited: readonly string[];
  readonly #ready = new Map<PeerId, Pick<Report, "shard" | "address" | "capacity"> & { readonly since: number }>();
  /** The shards that have been lost since there were last none. */
  readonly #lost = new Set<string>();
  readonly #listeners = new Set<() => void>();

  constructor(
    { peers, calls }: Cluster,
    settings: Pick<Settings, "hubStartGraceSec" | "hubAwaitedShards">,
    clock: Clock,
  ) {
    this.reports = new Reports(clock);
    this.#peers = peers;
    this.#clock = clock;
    this.#graceMs = settings.hubStartGraceSec * 1000;
    this.#awaited = settings.hubAwaitedShards;
    hubCalls(calls).reports.listen((report, worker) => {
      if (!peers.isLive(worker)) return;
      const { shard, address, capacity, uptimeMs } = report;
      this.reports.add(worker, report);
      if (this.#ready.has(worker)) return;
      this.#ready.set(worker, { shard, address, capacity, since: clock.now() - uptimeMs });
      for (const listener of this.#listeners) listener();
    });
    peers.onMember(({ id, name }, live) => {
      if (live || !this.#ready.delete(id)) return;
      this.reports.forget(id);
      if (this.#ready.size > 0) this.#lost.add(name);
      else this.#lost.clear();
    });
  }

  /** Calls back when a worker has become ready. */
  onReady(listener: () => void): Cancel {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Of two workers with one name the newer counts, as the other has most likely just been killed. */
  live(): Shard[] {
    const byName = new Map<string, Shard>();
    for (const [worker, { shard: name, address, capacity }] of [...this.#ready].sort(
      (a, b) => a[1].since - b[1].since,
    )) {
      byName.set(name, { name, worker, address, capacity, draining: this.#peers.isDraining(worker) });
    }
    return [...byName.values()];
  }

  open(): Shard[] {
    return this.live().filter(({ draining }) => !draining);
  }

  get(name: string | undefined): Shard | undefined {
    return this.live().find((shard) => shard.name === name);
  }

  /** A worker's shard, also before its first report. */
  nameOf(worker: PeerId | undefined): string | undefined {
    return this.#peers.members().find(({ id }) => id === worker)?.name;
  }

  /** Whether the fleet has only just started, and this shard may still be on its way. */
  isAwaited(name: string): boolean {
    if (this.#awaited.length > 0 && !this.#awaited.includes(name)) return false;
    const startedAt = Math.min(...Array.from(this.#ready.values(), ({ since }) => since));
    return this.#clock.now() - startedAt < this.#graceMs && !this.#lost.has(name) && !this.get(name);
  }
}
