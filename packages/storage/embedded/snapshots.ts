import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { reasonOf } from "#errors";
import type { Instruments } from "#telemetry";
import { type Cancel, every } from "#time";
import { StorageError } from "../errors.ts";
import type { ConnectionPool } from "../pool.ts";
import { tableWithData } from "../transfer/catalog.ts";
import { exportFrom } from "../transfer/export.ts";
import type { Copies } from "./copies.ts";
import { type Occasion, snapshotFile, snapshotFolder, snapshotsIn } from "./snapshot-files.ts";

const DAY_MS = 86_400_000;
const CHECK_EVERY_MS = 600_000;

/** Exports of the embedded database that Oxherd makes by itself, since that database does not sync to disk. */
export class Snapshots {
  readonly #root: string;
  readonly #kept: number;
  readonly #pool: ConnectionPool;
  readonly #copies: Copies;
  readonly #instruments: Instruments;
  readonly #inTurn = pLimit(1);
  readonly #stopChecking: Cancel;

  constructor(root: string, kept: number, pool: ConnectionPool, copies: Copies, instruments: Instruments) {
    this.#root = root;
    this.#kept = kept;
    this.#pool = pool;
    this.#copies = copies;
    this.#instruments = instruments;
    this.#stopChecking = every(instruments.clock, CHECK_EVERY_MS, () => void this.#daily());
  }

  async beforeMigration(): Promise<void> {
    await this.#inTurn(() => this.#take("migration")).catch((error) => {
      throw new StorageError(
        "storage_migration_failed",
        `A migration was not run, as the snapshot before it failed. ${reasonOf(error)} ` +
          "To go on without snapshots, set OXHERD_SNAPSHOTS_KEPT=0.",
      );
    });
  }

  /** One that is being taken ends with the copies. */
  async stop(): Promise<void> {
    this.#stopChecking();
    await this.#inTurn(() => {});
  }

  async #daily(): Promise<void> {
    const { clock, log } = this.#instruments;
    try {
      // One from the future was named by a clock that was wrong.
      const isRecent = snapshotsIn(this.#root).some(({ at }) => Math.abs(clock.wall() - at) < DAY_MS);
      if (!isRecent && this.#inTurn.activeCount === 0) await this.#inTurn(() => this.#take("daily"));
    } catch (error) {
      log.warn(`The daily snapshot failed, and will be tried again. ${reasonOf(error)}`);
    }
  }

  async #take(occasion: Occasion): Promise<void> {
    if (this.#kept === 0 || !(await tableWithData(this.#pool))) return;
    const folder = snapshotFolder(this.#root);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    for (const name of await readdir(folder)) if (name.endsWith(".partial")) await rm(join(folder, name));

    const file = snapshotFile(this.#root, this.#instruments.clock.wall(), occasion);
    await this.#copies.read((client, signal) => exportFrom(client, file, signal));
    this.#instruments.log.info(`Saved a snapshot of the database: ${file}`);

    const others = snapshotsIn(this.#root).filter((other) => other.occasion === occasion && other.file !== file);
    for (const old of others.slice(this.#kept - 1)) await rm(old.file);
  }
}
