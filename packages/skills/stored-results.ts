import type { Instruments } from "#telemetry";
import type { ResultStore } from "./idempotency.ts";

interface StateKey {
  readonly plugin: string;
  readonly name: string;
  readonly scope: string;
}

interface Storage {
  readonly state: {
    read(key: StateKey): Promise<{ readonly value: unknown }>;
    update(key: StateKey, change: () => unknown): Promise<unknown>;
  };
  readonly sql: { query(query: { text: string; values: unknown[] }): Promise<{ rowCount: number | null }> };
}

/** No plugin can have this name. */
const OWNER = { plugin: "_skills", name: "result" };
const PRUNE_EVERY_MS = 600_000;
const PRUNE_BATCH = 1000;

// By pattern, as Postgres cannot parse all JSON. The version spares a row that is written again meanwhile.
const PRUNE = `
  delete from oxherd.state where plugin = $1 and name = $2 and (scope, version) in (
    select scope, version from oxherd.state
    where plugin = $1 and name = $2 and substring(left(json, 40) from '^[{]"until":([0-9]+)')::numeric <= $3
    limit ${PRUNE_BATCH})`;

/** Results as rows of state, so that they outlast a restart and every worker sees them. */
export function storedResults(storage: Storage, { clock, log }: Instruments): ResultStore {
  const keyFor = (scope: string) => ({ ...OWNER, scope });
  let pruneAt = -Infinity;

  async function prune(): Promise<void> {
    const query = { text: PRUNE, values: [OWNER.plugin, OWNER.name, clock.wall()] };
    while ((await storage.sql.query(query)).rowCount === PRUNE_BATCH);
  }

  return {
    async get(key) {
      const result = (await storage.state.read(keyFor(key))).value as { until: number; value: unknown } | undefined;
      return result && result.until > clock.wall() ? result : undefined;
    },
    async set(key, value, ttlMs) {
      await storage.state.update(keyFor(key), () => ({ until: Math.ceil(clock.wall() + ttlMs), value }));
      // Only writes add rows, so they drive the pruning, and an idle process has no timer for it.
      if (clock.now() < pruneAt) return;
      pruneAt = clock.now() + PRUNE_EVERY_MS;
      prune().catch((err) => log.warn({ err }, "Expired results of skills were not pruned"));
    },
    async delete(key) {
      await storage.state.update(keyFor(key), () => undefined);
    },
  };
}
