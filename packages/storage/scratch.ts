import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { cp, mkdir, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Instruments, Metrics } from "#telemetry";
import { Deferred } from "#time";
import type { CheckoutLimits } from "./checkout.ts";
import { Engine } from "./embedded/engine.ts";
import { MANIFEST, TEMPLATES } from "./installed.ts";
import { coreMigrations, latestKnown, runMigrations } from "./migrate.ts";
import { ConnectionPool } from "./pool.ts";
import type { StorageSettings } from "./settings.ts";
import { type Storage, storageOver } from "./storage.ts";

export interface ScratchStorage extends Storage {
  /** Resolves when something first needs the database. */
  readonly wanted: Promise<void>;
  /** Whether it is being opened, or a connection is in use. */
  isBusy(): boolean;
}

/** An empty embedded database that lasts until it is closed. It is made at the first write, from a template. */
export function scratchStorage(settings: StorageSettings, instruments: Instruments): ScratchStorage {
  const home = join(tmpdir(), `oxherd-scratch-${randomUUID()}`);
  const folder = join(home, "database");
  const engine = new Engine(folder, instruments);
  const connection = { ...engine.connection, min: 1 };
  const backend = { poolSize: 1, graceMs: 0, advice: `Check that ${tmpdir()} has room.`, connection };
  const migrationMs = settings.pgMigrationTimeoutSec * 1000;
  let opening: Promise<void> | undefined;
  let isClosed = false;
  let connecting = 0;
  const wanted = new Deferred<void>();

  async function open(): Promise<void> {
    wanted.resolve();
    await mkdir(home, { mode: 0o700 });
    const template = templateFolder();
    if (existsSync(template)) await cp(template, folder, { recursive: true });
    else await create(template);
    await engine.thread();
  }

  async function create(template: string): Promise<void> {
    await engine.thread();
    const first = new ConnectionPool(backend, settings, { ...instruments, metrics: new Metrics() });
    await runMigrations(first, coreMigrations, migrationMs).finally(() => first.close());
    await engine.rest(() => keep(folder, template));
  }

  class LazyPool extends ConnectionPool {
    override async connect(limits?: CheckoutLimits) {
      connecting++;
      try {
        if (!isClosed) opening ??= open();
        await opening;
        return await super.connect(limits);
      } finally {
        connecting--;
      }
    }
  }

  const pool = new LazyPool(backend, settings, instruments);
  const storage = storageOver(pool, { ...settings, databaseUrl: undefined }, instruments, {
    migrate: (migrations) => runMigrations(pool, migrations, migrationMs),
    async close() {
      isClosed = true;
      await opening?.catch(() => {});
      await pool.close();
      await engine.close();
      await rm(home, { recursive: true, force: true, maxRetries: 3 });
    },
  });

  // Nearly every plugin reads, if only a chat's language, and nothing can be there before a write.
  const { state } = storage;
  const [read, latest] = [state.read.bind(state), state.latest.bind(state)];
  state.read = async (key) => (opening ? read(key) : { value: undefined, version: 0 });
  state.latest = async (key, limit) => (opening ? latest(key, limit) : []);

  return { ...storage, wanted: wanted.promise, isBusy: () => connecting + pool.budget.inUse > 0 };
}

/** Its files belong to one version of PGlite, and its tables to one migration. */
export function templateFolder(): string {
  const engine = JSON.parse(readFileSync(MANIFEST, "utf8")).dependencies["@electric-sql/pglite"];
  return join(TEMPLATES, `${engine}-${latestKnown(coreMigrations)}`);
}

/** Another process may get there first, or the package may be read-only. Then the next start is only slower. */
async function keep(folder: string, template: string): Promise<void> {
  const draft = `${template}.${randomUUID()}`;
  await cp(folder, draft, { recursive: true })
    .then(() => rename(draft, template))
    .catch(() => rm(draft, { recursive: true, force: true }));
}
