import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { vi } from "vitest";
import { findProgram, freePort, subfolders } from "./programs.ts";

const POSTGRES = {
  name: "initdb",
  aptPackage: "postgresql",
  foldersUnder: (root) => subfolders(join(root, "usr/lib/postgresql")).map((version) => join(version, "bin")),
};
const NOBODY = 65534;

export const POSTGRES_PASSWORD = "not-for-any-log";

/** A real, throwaway server on a free loopback port. Call `destroy` when done with it. */
export async function startPostgres() {
  const home = mkdtempSync(join(tmpdir(), "oxherd-postgres-"));
  const { folder, options } = runnableIn(home);
  const run = (program, ...args) => promisify(execFile)(join(folder, program), args, options);
  const data = join(home, "data");
  const port = await freePort();
  const urlOf = (database) => `postgres://oxherd:${POSTGRES_PASSWORD}@127.0.0.1:${port}/${database}`;
  let server;
  let databases = 0;

  /** Runs one statement on a connection of its own. */
  async function query(text, url = urlOf("postgres")) {
    const client = new pg.Client(url).on("error", () => {});
    await client.connect();
    try {
      return (await client.query(text)).rows;
    } finally {
      await client.end();
    }
  }

  async function start() {
    const settings = [`port=${port}`, "listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"];
    const args = ["-D", data, ...settings.flatMap((setting) => ["-c", setting])];
    server = spawn(join(folder, "postgres"), args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    server.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-2000);
    });
    await vi
      .waitFor(() => query("select 1"), { timeout: 60_000 })
      .catch((cause) => {
        throw new Error(`Postgres did not start:\n${log}`, { cause });
      });
  }

  /** "fast" tells clients that it is stopping; "immediate" is a crash. */
  async function stop(mode = "fast") {
    if (server.exitCode !== null || server.signalCode !== null) return;
    await Promise.all([once(server, "exit"), run("pg_ctl", "stop", "-D", data, "-m", mode, "--no-wait")]);
  }

  const passwordFile = join(home, "password");
  writeFileSync(passwordFile, POSTGRES_PASSWORD);
  const access = ["-U", "oxherd", "-A", "scram-sha-256", "--pwfile", passwordFile];
  await run("initdb", "-D", data, ...access, "-E", "UTF8", "--no-locale", "--no-sync");
  await start();

  return {
    port,
    query,
    start,
    stop,
    /** The URL of a new, empty database. */
    async freshDatabase() {
      const name = `test_${++databases}`;
      await query(`create database ${name}`);
      return urlOf(name);
    },
    async destroy() {
      await stop("immediate");
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** Postgres refuses to run as root, so root runs it as nobody, who may be unable to reach `.cache/`. */
function runnableIn(home) {
  const { folder, env, unpackedIn } = findProgram(POSTGRES);
  if (process.getuid?.() !== 0) return { folder, options: { cwd: home, env } };

  chownSync(home, NOBODY, NOBODY);
  const options = { cwd: home, env, uid: NOBODY, gid: NOBODY };
  if (!unpackedIn) return { folder, options };

  const copy = join(home, "programs");
  cpSync(unpackedIn, copy, { recursive: true, verbatimSymlinks: true });
  const moved = (paths) => paths.replaceAll(unpackedIn, copy);
  return {
    folder: moved(folder),
    options: { ...options, env: { ...env, LD_LIBRARY_PATH: moved(env.LD_LIBRARY_PATH) } },
  };
}
