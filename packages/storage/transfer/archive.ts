import { constants } from "node:buffer";
import { createReadStream, createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { pipeline as pipe, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { z } from "zod";
import { reasonOf } from "#errors";
import { renameDurably } from "../durable.ts";
import { StorageError } from "../errors.ts";

const FORMAT = "oxherd-export";
const VERSION = 1;
const NEWLINE = 10;
const MAX_STAMP_BYTES = 1024;

const stamp = z.object({ format: z.literal(FORMAT), version: z.int() });
const relation = { schema: z.string(), name: z.string() };

const entry = z.discriminatedUnion("type", [
  // `migrated` is the time stamp of Oxherd's latest migration.
  z.object({ type: z.literal("contents"), migrated: z.number(), objects: z.array(z.string()) }),
  z.object({ type: z.literal("sql"), text: z.string() }),
  z.object({
    type: z.literal("rows"),
    ...relation,
    columns: z.array(z.string()).readonly(),
    rows: z.array(z.array(z.string().nullable())),
  }),
  // Part of a value of a large row, which follows alone with null in that column.
  z.object({ type: z.literal("piece"), column: z.int().min(0), binary: z.boolean(), base64: z.string() }),
  z.object({ type: z.literal("sequence"), ...relation, value: z.string(), called: z.boolean() }),
  z.object({ type: z.literal("end"), tables: z.int(), rows: z.int() }),
]);

/** An archive is gzipped lines of JSON: a stamp, then entries in the order in which they are applied. */
export type Entry = z.infer<typeof entry>;

/** The file gets its name only when it is whole and on disk. */
export async function writeArchive(file: string, entries: AsyncIterable<Entry>, signal: AbortSignal): Promise<void> {
  async function* lines() {
    yield `${JSON.stringify({ format: FORMAT, version: VERSION })}\n`;
    for await (const one of entries) yield `${JSON.stringify(one)}\n`;
  }
  const draft = `${file}.${process.pid}.partial`;
  try {
    const output = createWriteStream(draft, { mode: 0o600, flush: true });
    // Stored files are most of a large database, and a higher level is slow on them for little gain.
    await pipeline(Readable.from(lines(), { objectMode: false }), createGzip({ level: 1 }), output, { signal });
    await renameDurably(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Throws for a damaged file at the latest after its last entry, where gzip has its checksum and length. */
export async function* readArchive(file: string): AsyncGenerator<Entry> {
  let stamped = false;
  let last: Entry | undefined;
  try {
    for await (const line of linesOf(pipe(createReadStream(file), createGunzip(), () => {}))) {
      if (stamped) {
        last = entry.parse(JSON.parse(line));
        yield last;
      } else if (stamp.parse(JSON.parse(line)).version > VERSION) {
        throw new StorageError("storage_schema_newer", `${file} is in a newer format. Upgrade Oxherd to import it.`);
      }
      stamped = true;
    }
    if (last?.type !== "end") throw new Error("it ends early");
  } catch (error) {
    if (error instanceof StorageError) throw error;
    const reason = error instanceof z.ZodError || error instanceof SyntaxError ? "unknown contents" : reasonOf(error);
    const what = (error as NodeJS.ErrnoException).syscall ? "cannot be read" : "is damaged, or is not an Oxherd export";
    throw new StorageError("storage_invalid", `${file} ${what}: ${reason}.`);
  }
}

/** Not `readline`, which also breaks lines at U+2028 in users' text. */
async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  // Some other gzipped file may have no line break at all, and must not be unpacked whole.
  let room = MAX_STAMP_BYTES;
  for await (let chunk of chunks) {
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
      yield Buffer.concat([...parts, chunk.subarray(0, end)]).toString();
      parts = [];
      room = constants.MAX_STRING_LENGTH;
      chunk = chunk.subarray(end + 1);
    }
    parts.push(chunk);
    room -= chunk.length;
    if (room < 0) throw new Error("a line is too long");
  }
}
