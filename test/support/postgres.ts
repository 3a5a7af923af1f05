import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { POSTGRES, preparePostgres } from "#supervisor";
import { CACHE, findProgram, reaped } from "./programs.ts";

export const POSTGRES_PASSWORD = "not-for-any-log";

const EMPTY = `do $$ declare name text; begin
  for name in select tablename from pg_tables where schemaname = 'oxherd' and tablename not like 'migrations%'
    order by tablename = 'queue_sizes'
  loop execute format('delete from oxherd.%I', name); end loop;
end $$`;

const execute = promisify(execFile);
/** Not Node's own, which would not keep the files' owner. */
const copy = (from, to) => execute("cp", ["-a", from, to]);

/** The first server's files are kept for the next ones, since a copy costs a fraction of `initdb`. */
async function prepareFromTemplate(installation, home) {
  const { stdout } = await execute(join(installation.folder, "initdb"), ["--version"], { env: installation.env });
  const template = join(CACHE, `postgres-${/\d+/.exec(stdout)[0]}-of-${process.getuid()}`);
  const isKept = existsSync(template);
  if (isKept) await copy(template, home);
  const server = await preparePostgres([installation], { home, password: POSTGRES_PASSWORD, durable: false });
  if (isKept) return server;

  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${template}-`);
  await copy(home, join(draft, "home"));
  // Another test file may have been first.
  await rename(join(draft, "home"), template).catch(() => {});
  await rm(draft, { recursive: true });
  return server;
}

/** A real, throwaway server on a free loopback port. Call `destroy` when done with it. */
export async function startPostgres() {
  const scratch = mkdtempSync(join(tmpdir(), "oxherd-postgres-"));
  const server = await prepareFromTemplate(findProgram(POSTGRES, scratch), join(scratch, "home"));
  let run;
  let databases = 0;
  let reused;

  /** Runs one statement on a connection of its own. */
  async function query(text, url = server.url) {
    const client = new pg.Client(url).on("error", () => {});
    await client.connect();
    try {
      return (await client.query(text)).rows;
    } finally {
      await client.end();
    }
  }

  function start() {
    run = reaped(server.launch());
    return run.ready;
  }

  /** "fast" tells clients that it is stopping; "immediate" is a crash. */
  async function stop(mode = "fast") {
    if (mode === "fast") run.askToStop();
    else run.child.kill(run.killSignal);
    await run.ended;
  }

  /** The URL of a new, empty database. */
  async function freshDatabase() {
    const name = `test_${++databases}`;
    await query(`create database ${name}`);
    return new URL(name, server.url).href;
  }

  await start();
  return {
    port: server.port,
    pid: () => run.child.pid,
    query,
    start,
    stop,
    freshDatabase,
    /** The same database each time, without its rows, which spares the migrations. Its last users must have stopped. */
    async emptiedDatabase() {
      reused ??= await freshDatabase();
      await query(EMPTY, reused);
      return reused;
    },
    async destroy() {
      await stop("immediate");
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}
