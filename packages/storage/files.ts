import { and, eq, sql } from "drizzle-orm";
import { checkSize, decodeName, encodeName } from "./encoding.ts";
import { StorageError, withoutQuery } from "./errors.ts";
import { files, type Queryable } from "./schema.ts";

/** Each plugin's files. They are kept in the database, since workers share no disk. */
export class FileStore {
  readonly #db: Queryable;
  readonly #maxBytes: number;

  constructor(db: Queryable, maxBytes: number) {
    this.#db = db;
    this.#maxBytes = maxBytes;
  }

  /** Makes or replaces a file. */
  async put(plugin: string, name: string, bytes: Uint8Array): Promise<void> {
    const key = { plugin: encodeName(plugin), name: encodeName(name) };
    const subject = `File "${key.name}" of plugin "${key.plugin}"`;
    if (!(bytes instanceof Uint8Array)) {
      throw new StorageError("storage_invalid", `${subject} must be a Uint8Array. For text, use Buffer.from(text).`);
    }
    checkSize(bytes.length, this.#maxBytes, subject, "Split it, or raise OXHERD_FILE_MAX_BYTES.");
    await this.#db
      .insert(files)
      .values({ ...key, bytes })
      .onConflictDoUpdate({ target: [files.plugin, files.name], set: { bytes: sql`excluded.bytes` } })
      .catch(rethrow);
  }

  async get(plugin: string, name: string): Promise<Uint8Array | undefined> {
    const [file] = await this.#db.select({ bytes: files.bytes }).from(files).where(named(plugin, name)).catch(rethrow);
    return file?.bytes;
  }

  /** Resolves with whether there was such a file. */
  async delete(plugin: string, name: string): Promise<boolean> {
    const { rowCount } = await this.#db.delete(files).where(named(plugin, name)).catch(rethrow);
    return rowCount === 1;
  }

  /** The names that begin with `prefix`, sorted. */
  async list(plugin: string, prefix = ""): Promise<string[]> {
    const rows = await this.#db
      .select({ name: files.name })
      .from(files)
      .where(and(eq(files.plugin, encodeName(plugin)), sql`starts_with(${files.name}, ${encodeName(prefix)})`))
      .catch(rethrow);
    return rows.map(({ name }) => decodeName(name)).sort();
  }
}

function named(plugin: string, name: string) {
  return and(eq(files.plugin, encodeName(plugin)), eq(files.name, encodeName(name)));
}

function rethrow(error: unknown): never {
  throw withoutQuery(error);
}
