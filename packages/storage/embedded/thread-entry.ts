// Runs in a worker thread, since PGlite blocks its thread for the whole of a query.
import { on } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";

/** Wire bytes from the client, or an order. The thread answers once when it is ready, then once for each but "close". */
export type Request = Uint8Array | "reset" | "close";

const TUNING = ["shared_buffers=16MB", "min_wal_size=32MB", "max_wal_size=64MB", "log_line_prefix="];
/** PGlite's file system throws only a number, which is WASI's and not the system's. */
const FILE_FAULTS: Record<number, string> = {
  2: "permission denied",
  19: "disk quota exceeded",
  22: "file too large",
  29: "input/output error",
  33: "too many open files",
  51: "no space left on device",
  63: "operation not permitted",
  69: "read-only file system",
};
const NOTHING = new Uint8Array();

const port = parentPort as MessagePort;
let fatal: string | undefined;

const db = await PGlite.create(workerData as string, {
  startParams: [...PGlite.defaultStartParams, ...TUNING.flatMap((setting) => ["-c", setting])],
  onStderr(line) {
    if (/^(FATAL|PANIC|postgres):/.test(line)) fatal ??= line;
    return false;
  },
}).catch((error) => {
  if (fatal) throw new Error(fatal);
  throw error.name === "ErrnoError" ? new Error(FILE_FAULTS[error.errno] ?? `file error ${error.errno}`) : error;
});
port.postMessage(NOTHING);

for await (const [request] of on(port, "message") as AsyncIterable<[Request]>) {
  if (request === "close") break;
  const answer = request === "reset" ? await reset() : await execute(request);
  // A server would end the session here. PGlite carries on, in a state that cannot be trusted.
  if (fatal) throw new Error(fatal);
  port.postMessage(answer);
}
await db.close();
process.exit(0);

/** All clients share one session, so whatever the last one left in it must go. */
async function reset(): Promise<Uint8Array> {
  await db.exec("rollback");
  await db.exec("discard all");
  return NOTHING;
}

async function execute(bytes: Uint8Array): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  // `execProtocolRaw` would also parse every answer, and keep it for ever.
  await db.execProtocolRawStream(bytes, { syncToFs: false, onRawData: (chunk) => void chunks.push(chunk.slice()) });
  // A small buffer is a view of a shared one, all of which would be copied to the other thread.
  return new Uint8Array(Buffer.concat(chunks));
}
