import { reasonOf } from "#errors";
import type { Instruments } from "#telemetry";
import { type Cancel, every } from "#time";
import type { ConnectionPool } from "../pool.ts";

const CHECK_EVERY_MS = 10_000;
const LIMITS = { statementMs: 600_000, idleMs: 600_000 };
const LOG_STRIDE_BYTES = 32 * 1024 * 1024;

// Strides count from the start of the log, so that restarts, which also checkpoint, do not put off the vacuum.
const IS_DUE = `
  select div(pg_current_wal_lsn() - '0/0', ${LOG_STRIDE_BYTES}) > div(redo_lsn - '0/0', ${LOG_STRIDE_BYTES}) as due
  from pg_control_checkpoint()`;

/**
 * PGlite has no autovacuum or checkpointer. Without this, dead rows and the write-ahead log would grow for as long as
 * the process runs, and with them the time to recover from a crash.
 */
export function startUpkeep(pool: ConnectionPool, { clock, log }: Instruments): Cancel {
  let usesSeen = pool.uses;
  let running = false;
  return every(clock, CHECK_EVERY_MS, async () => {
    if (running || pool.uses === usesSeen) return;
    running = true;
    // Its own use does not count, so an idle database is left asleep.
    usesSeen = pool.uses + 1;
    try {
      await tidyIfDue(pool);
    } catch (error) {
      log.warn(`The embedded database's vacuum was put off. ${reasonOf(error)}`);
    }
    running = false;
  });
}

async function tidyIfDue(pool: ConnectionPool): Promise<void> {
  const checkout = await pool.connect(LIMITS);
  try {
    const { rows } = await checkout.query(IS_DUE);
    if (!rows[0].due) return;
    await checkout.query("vacuum (analyze)");
    await checkout.query("checkpoint");
  } finally {
    checkout.release();
  }
}
