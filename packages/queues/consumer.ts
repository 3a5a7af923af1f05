import { Alarm, pause } from "#time";
import { isLined, type Machinery, runRow, type Work } from "./item.ts";
import type { Reads, Row } from "./reads.ts";
import type { Wakeups } from "./wakeups.ts";

export interface Window {
  /** Lines that run at once. */
  readonly concurrency: number;
  /** How many of them may be of low priority, so that the rest stay free for what is urgent. */
  readonly lowConcurrency: number;
  /** Rows of one line that are read at once. They run before anything more urgent that joins the line. */
  readonly prefetch: number;
}

const LOW = 3;
const MAX_LINES_IN_A_TAKE = 200;
/** Lines that wait for a retry take no place in the window, up to this many. */
const MAX_RESTING = 1000;
const TROUBLE_MS = 1000;

/** Works through one queue while its lease is held: lines in turn and in parallel, the rows of each in order. */
export async function drain(
  work: Work,
  window: Window,
  machinery: Machinery & { readonly reads: Reads; readonly wakeups: Wakeups },
): Promise<void> {
  const { clock, log, reads, wakeups } = machinery;
  const { signal } = work.held;
  const alarm = new Alarm(clock);
  const busy = new Map<string, Promise<void>>();
  const cursors = ["", "", ""];
  let resting = 0;
  let low = 0;

  async function runLine(rows: Row[]): Promise<void> {
    const [{ line, priority }] = rows as [Row];
    let waitMs = 0;
    if (priority === LOW) low++;
    for (const row of rows) {
      waitMs = row.run_at - clock.wall();
      if (waitMs > 0 || signal.aborted) break;
      const outcome = await runRow(row, work, machinery);
      if (outcome === true) continue;
      waitMs = outcome;
      break;
    }
    if (priority === LOW) low--;
    // Also keeps this from ending before `busy` has its entry.
    await (waitMs > 0 ? rest(waitMs) : undefined);
    busy.delete(line);
    alarm.ring();
  }

  async function rest(ms: number): Promise<void> {
    resting++;
    alarm.ring();
    await pause(clock, ms, signal);
    resting--;
  }

  /** Starts what there is room for, and tells how long it may sleep. */
  async function fill(): Promise<number> {
    const room = Math.min(MAX_LINES_IN_A_TAKE, window.concurrency - busy.size + Math.min(resting, MAX_RESTING));
    if (room <= 0) return Infinity;
    const { rows, dueAt } = await reads.take({
      queue: work.queue,
      cursors,
      busy: [...busy.keys()],
      room,
      low_room: window.lowConcurrency - low,
      per_line: window.prefetch,
    });
    const lines = new Map<string, Row[]>();
    for (const row of rows) {
      if (!lines.get(row.line)?.push(row)) lines.set(row.line, [row]);
      // Rows without a line sort last, oldest first. To go on from one would keep the lines waiting for all of them.
      cursors[row.priority - 1] = isLined(row) ? row.line : "";
    }
    for (const [line, ofLine] of lines) busy.set(line, runLine(ofLine));
    if (lines.size === room) alarm.ring();
    return dueAt === undefined ? Infinity : Math.max(0, dueAt - clock.wall());
  }

  const stopListening = wakeups.on(`+${work.queue}`, (lines) => {
    // A busy line rings when it ends. Until then a take would only step over it.
    if (!lines?.every((line) => line !== undefined && busy.has(line))) alarm.ring();
  });
  while (!signal.aborted) {
    try {
      await alarm.wait(await fill(), signal);
    } catch (err) {
      log.debug({ err, queue: work.queue }, "A queue could not be read");
      await pause(clock, TROUBLE_MS, signal);
    }
  }
  stopListening();
  await Promise.all(busy.values());
}
