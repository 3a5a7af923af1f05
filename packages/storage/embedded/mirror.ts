import { copyFile, mkdir, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";

/** A file can change again without a new time stamp for this long, on the coarsest file system. */
const SETTLED_MS = 2000;

/** Copies a folder, and again later at the cost of only what has changed. */
export class Mirror {
  readonly #copied = new Map<string, string>();
  readonly #signal: AbortSignal;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  async update(from: string, to: string): Promise<void> {
    await mkdir(to, { recursive: true, mode: 0o700 });
    const names = new Set(await readdir(from));
    for (const name of await readdir(to)) if (!names.has(name)) await rm(join(to, name), { recursive: true });

    for (const name of names) {
      this.#signal.throwIfAborted();
      const [source, target] = [join(from, name), join(to, name)];
      const stats = await stat(source);
      const version = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
      if (stats.isDirectory()) await this.update(source, target);
      else if (this.#copied.get(source) !== version) {
        // Time stamps come from the system, whatever clock the caller keeps.
        const settled = Date.now() - stats.ctimeMs > SETTLED_MS;
        await copyFile(source, target);
        if (settled) this.#copied.set(source, version);
      }
    }
  }
}
