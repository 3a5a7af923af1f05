import type { Sql } from "#storage";
import type { Instruments } from "#telemetry";
import type { QueueSettings } from "./settings.ts";

const EVERY_COMMITS = 20_000;
const EVERY_MS = 3_600_000;
const DAY_MS = 86_400_000;
const MARKS_AT_ONCE = 50_000;

const PRUNE_MARKS = `
  delete from oxherd.marks where name = any(array(
    select name from oxherd.marks where expires_at < $1 order by expires_at limit ${MARKS_AT_ONCE} for update skip locked))`;
const PRUNE_DEAD = `
  delete from oxherd.dead_letters
  where died_at < $1 or id in (select id from oxherd.dead_letters order by died_at desc, id desc offset $2)`;
// Truncating would lock the table.
const VACUUM = "vacuum (skip_locked, truncate false, index_cleanup on) oxherd.queue, oxherd.queue_sizes";

/**
 * A finished row is deleted at once, but stays in the index for every take to step over until a vacuum. Autovacuum
 * comes once a minute at best, so the queues vacuum by the work done, and prune at the same time.
 */
export function upkeep(sql: Sql, settings: QueueSettings, { clock, log, metrics }: Instruments) {
  let commits = 0;
  let lastAt = -Infinity;
  let running = false;

  async function tidy(): Promise<void> {
    const now = clock.wall();
    await sql.query({ text: VACUUM });
    for (let pruned = MARKS_AT_ONCE; pruned === MARKS_AT_ONCE; ) {
      pruned = (await sql.query({ text: PRUNE_MARKS, values: [now] })).rowCount ?? 0;
    }
    const values = [now - settings.deadLetterDays * DAY_MS, settings.deadLetterMax];
    metrics.dropped("dead_letter_pruned").add((await sql.query({ text: PRUNE_DEAD, values })).rowCount ?? 0);
  }

  /** To be told of every batch of commits. An idle database is left asleep. */
  return (committed: number): void => {
    commits += committed;
    if (running || (commits < EVERY_COMMITS && clock.now() - lastAt < EVERY_MS)) return;
    running = true;
    commits = 0;
    lastAt = clock.now();
    tidy()
      .catch((err) => log.debug({ err }, "Tidying the queues was put off"))
      .finally(() => {
        running = false;
      });
  };
}
