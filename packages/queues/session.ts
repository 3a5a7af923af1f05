import type { Sql } from "#storage";
import type { Wakeups } from "./wakeups.ts";

/** This process as the database knows it. Its leases last as long as this does. */
export interface Session {
  readonly owner: number;
  query: Sql["query"];
  /** The revision of each live owner's wishes. Asking also keeps the session alive. */
  census(): Promise<Map<number, number>>;
  close(): void;
}

/** A process that is frozen or cut off loses its session after this. One that is killed loses it at once. */
const SILENCE_MS = 6000;
/** Short enough that a process which is cut off stops its work before another takes it. */
const ANSWER_MS = 3000;

const JOIN = `
  with dead as (delete from oxherd.lease_owners where id not in (select id from oxherd.live_owners)),
    self as (insert into oxherd.lease_owners default values returning id)
  select id, pg_advisory_lock(1870161970, id) from self`;
const CENSUS = "select id, revision from oxherd.lease_owners join oxherd.live_owners using (id)";

/** On Postgres it takes one connection of the pool, which also listens for other processes' news. */
export async function openSession(sql: Sql, wakeups: Wakeups): Promise<Session> {
  if (sql.embedded) return { owner: 0, query: sql.query, census: async () => new Map(), close() {} };

  // A cluster's pool also shrinks while the database is away, which is then the cause to give.
  if (sql.size() <= 1) await sql.query({ text: "select" });
  checkRoom(sql);
  const connection = await sql.hold({ statementMs: ANSWER_MS, idleMs: 86_400_000 });
  try {
    connection.onNotification((payload) => wakeups.hear(payload));
    await connection.query(`set idle_session_timeout = ${SILENCE_MS}; listen oxherd_queues`);
    const { rows } = await connection.query(JOIN);
    wakeups.tellAll();
    return {
      owner: rows[0].id,
      query: (query) => connection.query(query),
      async census() {
        checkRoom(sql);
        const { rows } = await connection.query({ name: "oxherd_census", text: CENSUS });
        return new Map(rows.map(({ id, revision }) => [id, revision]));
      },
      close: () => connection.discard(),
    };
  } catch (error) {
    connection.discard();
    throw error;
  }
}

function checkRoom(sql: Sql): void {
  if (sql.size() > 1) return;
  throw new Error(
    "Queues need a pool of two connections. Raise OXHERD_PG_POOL_SIZE, or a cluster's OXHERD_PG_POOL_BUDGET.",
  );
}
