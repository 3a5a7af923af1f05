import { spawn } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { APART } from "../running.ts";
import { freePort, type Installation, type Program } from "./programs.ts";
import { follow, type Server } from "./server.ts";

export const NATS: Program = {
  name: "nats-server",
  aptPackage: "nats-server",
  foldersUnder: (root) => [join(root, "usr/sbin")],
};

/** A NATS with JetStream, which keeps its files in `home`. */
export async function prepareNats(
  { folder, env }: Installation,
  { home, password, flags = [] }: { home: string; password?: string; flags?: readonly string[] },
): Promise<Server> {
  const port = await freePort();
  const config = join(home, "nats.conf");
  const authorization = password ? `authorization { user: oxherd, password: "${password}" }\n` : "";
  // The default follows the room on the disk at the start, and a stream whose limit no longer fits is not loaded.
  const storage = "jetstream { max_file_store: 1TB }\n";
  await mkdir(home, { recursive: true, mode: 0o700 });
  await writeFile(config, `listen: "127.0.0.1:${port}"\n${storage}${authorization}`, { mode: 0o600 });
  const args = ["--config", config, "--jetstream", "--store_dir", join(home, "store"), ...flags];
  return {
    port,
    url: `nats://${password ? `oxherd:${password}@` : ""}127.0.0.1:${port}`,
    // A failed write turns JetStream off, or in 2.9 hangs it without a word.
    outlastsFullDisk: false,
    launch(onLine) {
      const child = spawn(join(folder, NATS.name), args, { ...APART, env, stdio: ["ignore", "ignore", "pipe"] });
      const askToStop = () => void child.kill("SIGINT");
      return { ...follow("NATS", child, "Server is ready", onLine), killSignal: "SIGKILL", askToStop };
    },
  };
}
