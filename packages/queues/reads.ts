import { encodeName, type RowKey, readRows, type Sql, type StateRow } from "#storage";
import { Batcher, upTo } from "./batcher.ts";
import { unpack } from "./packing.ts";

export interface Row {
  readonly id: string;
  readonly line: string;
  readonly priority: number;
  readonly run_at: number;
  readonly receipt: string | null;
  readonly payload: Uint8Array;
  readonly progress: Uint8Array | null;
  attempts: number;
  stamp: number;
}

interface Take {
  readonly queue: string;
  /** For each priority, the line after which to go on. */
  readonly cursors: readonly string[];
  readonly busy: readonly string[];
  readonly room: number;
  readonly low_room: number;
  readonly per_line: number;
}

interface Taken {
  readonly rows: Row[];
  /** When the first delayed row is due. */
  dueAt: number | undefined;
}

// `limit 1` keeps each look-up on the primary key, whatever the planner believes of the table's size.
const MARKS = `
  select m.expires_at > $2 as present, m.value from unnest($1::text[]) k(name) left join lateral (
    select expires_at, value from oxherd.marks where name = k.name limit 1
  ) m on true`;
const PENDING = `
  select q.payload from jsonb_to_recordset($1) k(queue text, key text) left join lateral (
    select payload from oxherd.queue where key = k.key and queue || '' = k.queue limit 1
  ) q on true`;
const TAKE = `
  select t.n, q.id, q.line, q.priority, q.run_at, q.attempts, q.stamp, q.receipt, q.payload, q.progress
  from jsonb_to_recordset($1) t(n int, queue text, cursors text[], busy text[], room int, low_room int, per_line int),
    oxherd.queue_take(t.queue, t.cursors, t.busy, t.room, t.low_room, t.per_line, $2) q`;

/** The queues' questions to the database. All that ask at about the same time share a round trip. */
export function batchedReads(sql: Sql, wall: () => number) {
  // These are planned each time, as a plan made while a table was small would scan all of it.
  const rowsOf = async (text: string, ...values: unknown[]) => (await sql.query({ text, values })).rows;

  const state = new Batcher<RowKey, StateRow>((keys) => readRows(sql, keys), upTo(500));

  const marks = new Batcher<string, { value: unknown } | undefined>(async (names) => {
    const rows = await rowsOf(MARKS, names, wall());
    return rows.map(({ present, value }) => (present ? { value: unpack(value) } : undefined));
  }, upTo(2000));

  const pending = new Batcher<{ queue: string; key: string }, unknown>(async (keys) => {
    return (await rowsOf(PENDING, JSON.stringify(keys))).map(({ payload }) => unpack(payload));
  }, upTo(500));

  const takes = new Batcher<Take, Taken>(async (requests) => {
    const taken = requests.map((): Taken => ({ rows: [], dueAt: undefined }));
    const values = [JSON.stringify(requests.map((request, n) => ({ ...request, n }))), wall()];
    for (const row of (await sql.query({ name: "oxherd_queue_take", text: TAKE, values })).rows) {
      const into = taken[row.n] as Taken;
      if (row.id === null) into.dueAt = row.run_at ?? undefined;
      else into.rows.push(row);
    }
    return taken;
  }, upTo(64));

  return {
    state: (key: RowKey) => state.ask(key),
    mark: (name: string) => marks.ask(encodeName(name)),
    pending: (queue: string, key: string) => pending.ask({ queue: encodeName(queue), key: encodeName(key) }),
    take: (request: Take) => takes.ask(request),
  };
}

export type Reads = ReturnType<typeof batchedReads>;
