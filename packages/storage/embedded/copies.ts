import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import type pg from "pg";
import { reasonOf } from "#errors";
import type { Instruments } from "#telemetry";
import { type Cancel, every, pause } from "#time";
import { StorageError } from "../errors.ts";
import { mayBeLocked } from "../folder-lock.ts";
import type { ConnectionPool } from "../pool.ts";
import { fateOf, ownMark } from "../process-mark.ts";
import type { Engine } from "./engine.ts";
import { databaseIn, inFolder } from "./folder.ts";
import { Mirror } from "./mirror.ts";

const SERVE_EVERY_MS = 1000;
const LOOK_EVERY_MS = 50;
const TAKEN_WITHIN_MS = 15_000;
const MADE_WITHIN_MS = 3_600_000;
const ABANDONED_MS = 86_400_000;
/** For when not even the reason could be written. */
const NO_ROOM = "there seems to be no space left on device";
const ADVICE = "It is a copy of the embedded database, so check that its disk has room.";

const copiesIn = (root: string) => join(root, "copies");
const newCopyIn = (root: string) => join(copiesIn(root), `${ownMark()}-${randomBytes(4).toString("hex")}`);
const remove = (path: string) => rm(path, { recursive: true, force: true });

/**
 * Copies of the running database's folder. An export reads a copy, since it would hold the one connection for long.
 * Another process asks for one by leaving `NAME.wanted` in the data folder, and gets `NAME` or `NAME.failed`.
 */
export class Copies {
  readonly #root: string;
  readonly #engine: Engine;
  readonly #pool: ConnectionPool;
  readonly #instruments: Instruments;
  readonly #serving = pLimit(1);
  readonly #stopping = new AbortController();
  readonly #stopServing: Cancel;

  constructor(root: string, engine: Engine, pool: ConnectionPool, instruments: Instruments) {
    this.#root = root;
    this.#engine = engine;
    this.#pool = pool;
    this.#instruments = instruments;
    this.#stopServing = every(instruments.clock, SERVE_EVERY_MS, () => {
      if (this.#serving.activeCount > 0) return;
      this.#serving(() => this.#serve()).catch((error) => instruments.log.debug(reasonOf(error)));
    });
  }

  async read<Result>(work: (client: pg.Client, signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const copy = newCopyIn(this.#root);
    try {
      await this.#make(copy);
      return await inFolder(copy, ADVICE, this.#instruments, (client) => work(client, this.#stopping.signal));
    } finally {
      await remove(copy);
    }
  }

  async stop(): Promise<void> {
    this.#stopServing();
    this.#stopping.abort(new Error("Oxherd is stopping"));
    await this.#serving(() => {});
  }

  /** Most is copied while queries run. They wait only for what changed meanwhile, with the database shut down. */
  async #make(copy: string): Promise<void> {
    const mirror = new Mirror(this.#stopping.signal);
    const update = () => mirror.update(databaseIn(this.#root), copy);
    // A file can vanish under the first pass, and other faults show again in the second. But on a full disk a database
    // that is shut down, and could still be read, would not start again.
    await update().catch((error) => {
      if (error.code === "ENOSPC" || error.code === "EDQUOT") throw error;
    });
    await this.#pool.budget.alone(() => this.#engine.rest(update));
  }

  async #serve(): Promise<void> {
    const folder = copiesIn(this.#root);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    for (const name of await readdir(folder)) {
      const path = join(folder, name);
      const abandoned = fateOf(name) === "gone" || Date.now() - (await stat(path)).mtimeMs > ABANDONED_MS;
      if (abandoned) await remove(path);
      else if (name.endsWith(".wanted")) await this.#answer(path.slice(0, -".wanted".length));
    }
  }

  async #answer(copy: string): Promise<void> {
    await rm(`${copy}.wanted`);
    try {
      await this.#make(`${copy}.draft`);
      await rename(`${copy}.draft`, copy);
    } catch (error) {
      await remove(`${copy}.draft`);
      await writeFile(`${copy}.draft`, reasonOf(error)).finally(() => rename(`${copy}.draft`, `${copy}.failed`));
    }
  }
}

/** Runs `work` on a copy made by the process that has the folder. Resolves with nothing if there is none to answer. */
export async function readCopy<Result>(
  root: string,
  work: (client: pg.Client) => Promise<Result>,
  signal: AbortSignal,
  instruments: Instruments,
): Promise<Result | undefined> {
  const { clock } = instruments;
  const copy = newCopyIn(root);
  const asked = clock.now();
  let wanted = false;
  try {
    while (!existsSync(copy)) {
      signal.throwIfAborted();
      if (existsSync(`${copy}.failed`)) throw failed((await readFile(`${copy}.failed`, "utf8")) || NO_ROOM);
      const waited = clock.now() - asked;
      const untaken = !wanted || existsSync(`${copy}.wanted`);
      if (!(await mayBeLocked(root)) || (untaken && waited > TAKEN_WITHIN_MS)) return undefined;
      if (waited > MADE_WITHIN_MS) throw failed("it took over an hour");
      // The folder is the other process's to make, as this one may run as another user.
      if (!wanted && existsSync(copiesIn(root))) {
        await writeFile(`${copy}.wanted`, "");
        wanted = true;
      }
      await pause(clock, LOOK_EVERY_MS);
    }
    return await inFolder(copy, ADVICE, instruments, work);
  } finally {
    await Promise.all(["", ".wanted", ".failed"].map((ending) => remove(copy + ending)));
  }
}

function failed(reason: string): StorageError {
  return new StorageError("storage_unavailable", `The running Oxherd could not copy its database: ${reason}.`);
}
