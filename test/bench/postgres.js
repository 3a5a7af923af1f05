import { join } from "node:path";
import pg from "pg";
import { installationsOf, POSTGRES, preparePostgres } from "#supervisor";

/** Has `use` work with a Postgres that syncs its commits to disk, as one in production does. */
export async function withPostgres(scratch, use) {
  const installations = installationsOf(POSTGRES, process.env);
  if (installations.length === 0) throw new Error("This benchmark needs Postgres: sudo apt-get install postgresql");
  const { url, launch } = await preparePostgres(installations, { home: join(scratch, "postgres"), password: "bench" });
  let databases = 0;
  async function freshDatabase() {
    const name = `run_${++databases}`;
    const client = new pg.Client(url);
    await client.connect();
    await client.query(`create database ${name}`).finally(() => client.end());
    return new URL(name, url).href;
  }

  const running = launch();
  try {
    await running.ready;
    return await use({ pid: running.child.pid, freshDatabase });
  } finally {
    running.askToStop();
    await running.ended;
  }
}
