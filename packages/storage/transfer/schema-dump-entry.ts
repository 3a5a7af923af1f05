// Runs PGlite's build of pg_dump in a worker thread. It expects each answer at once, so the thread blocks for it.
import { constants } from "node:fs";
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import type { PGlite } from "@electric-sql/pglite";
import { pgDump } from "@electric-sql/pglite-tools/pg_dump";

export interface DumpOrder {
  readonly args: string[];
  /** The answer to pg_dump's first message. */
  readonly greeting: Uint8Array;
  /** Set to 1 when an answer has been posted. */
  readonly answered: Int32Array;
}

export type DumpMessage = { readonly query: string } | { readonly dump: string };

const QUERY = "Q".charCodeAt(0);
const HEADER_BYTES = 5;
const EMPTY = { ino: 1, size: 0, atime: new Date(0), mtime: new Date(0), ctime: new Date(0) };

const port = parentPort as MessagePort;
const { args, greeting, answered } = workerData as DumpOrder;
let unsent = Buffer.alloc(0);

function answerTo(bytes: Uint8Array): Uint8Array {
  // A long query comes in pieces.
  const message = Buffer.concat([unsent, bytes]);
  if (message[0] !== QUERY) return greeting;
  unsent = message.length > message.readInt32BE(1) ? Buffer.alloc(0) : message;
  if (unsent.length > 0) return new Uint8Array();

  Atomics.store(answered, 0, 0);
  port.postMessage({ query: message.toString("utf8", HEADER_BYTES, message.length - 1) } satisfies DumpMessage);
  while (Atomics.load(answered, 0) === 0) Atomics.wait(answered, 0, 0);
  return receiveMessageOnPort(port)?.message;
}

/** It also mounts the database's files, where it needs nothing but an empty password file. */
const files = {
  lstat(path: string) {
    if (/^\/(pglite|home(\/postgres)?)$/.test(path)) return { ...EMPTY, mode: constants.S_IFDIR | 0o700 };
    if (path.endsWith("/.pgpass")) return { ...EMPTY, mode: constants.S_IFREG | 0o600 };
    throw { code: "ENOENT" };
  },
  chmod() {},
  open: () => ({}),
  read: () => 0,
  close() {},
};

const database = {
  Module: { FS: files },
  query: async () => ({ rows: [{ search_path: "" }] }),
  exec: async () => {},
  execProtocolRawStream: (bytes: Uint8Array, { onRawData }: { onRawData(answer: Uint8Array): void }) =>
    onRawData(answerTo(bytes)),
};

const dump = await pgDump({ pg: database as unknown as PGlite, args });
port.postMessage({ dump: await dump.text() } satisfies DumpMessage);
