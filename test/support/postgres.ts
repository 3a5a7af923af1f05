import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { POSTGRES, preparePostgres } from "#supervisor";
import { findProgram, reaped } from "./programs.ts";

export const POSTGRES_PASSWORD = "not-for-any-log";

const EMPTY = `do $$ declare name text; begin
  for name in select tablename from pg_tables where schemaname = 'oxherd' and tablename not like 'migrations%'
    order by tablename = 'queue_sizes'
  loop execute format('delete from oxherd.%I', name); end loop;
end $$`;

/** A real, throwaway server on a free loopback port. Call `destroy` when done with it. */
export async function startPostgres() {
  const scratch = mkdtempSync(join(tmpdir(), "oxherd-postgres-"));
  const options = { home: join(scratch, "home"), password: POSTGRES_PASSWORD, durable: false };
  const server = await preparePostgres([findProgram(POSTGRES, scratch)], options);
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
