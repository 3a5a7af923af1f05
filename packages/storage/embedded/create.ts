import { fork } from "node:child_process";
import { once } from "node:events";
import { CREATE_ENTRY } from "../installed.ts";

/** Optimising code that runs once would take half of the time. */
const UNOPTIMISED = ["--no-wasm-tier-up", "--no-wasm-dynamic-tiering"];

/** In another process, as creating takes 600 MiB, of which a thread leaves much behind in the allocator. */
export async function createDatabase(folder: string): Promise<void> {
  const child = fork(CREATE_ENTRY, [folder], { execArgv: UNOPTIMISED, stdio: ["ignore", "ignore", "inherit", "ipc"] });
  let why: unknown;
  child.on("message", (message) => {
    why = message;
  });
  const [code, signal] = await once(child, "close");
  if (code !== 0) throw new Error(`${why ?? `the process that creates it ended with ${signal ?? `code ${code}`}`}`);
}
