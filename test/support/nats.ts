import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { until } from "./fleet.js";
import { findProgram, freePort } from "./programs.ts";

const NATS = { name: "nats-server", aptPackage: "nats-server", foldersUnder: (root) => [join(root, "usr/sbin")] };

/** A real, throwaway server with JetStream on a free loopback port. Call `destroy` when done with it. */
export async function startNats(...flags) {
  const { folder, env } = findProgram(NATS);
  const store = mkdtempSync(join(tmpdir(), "oxherd-nats-"));
  const port = await freePort();
  let server;

  async function start() {
    server = spawn(join(folder, NATS.name), ["-a", "127.0.0.1", "-p", `${port}`, "-js", "-sd", store, ...flags], {
      env,
    });
    let log = "";
    server.stderr.on("data", (chunk) => (log += chunk));
    await until(
      () => log.includes("Server is ready"),
      () => `NATS to start:\n${log}`,
      30_000,
    );
  }

  /** As a crash. With `wipe`, its store is lost too. */
  async function kill({ wipe = false } = {}) {
    if (server.exitCode === null && server.signalCode === null)
      await Promise.all([once(server, "exit"), server.kill("SIGKILL")]);
    if (wipe) rmSync(store, { recursive: true, force: true });
  }

  await start();
  return { port, url: `nats://127.0.0.1:${port}`, start, kill, destroy: () => kill({ wipe: true }) };
}
