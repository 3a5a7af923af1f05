import { z } from "zod";
import { decodeName, encodeName, type Sql } from "#storage";

export const selectionSchema = z
  .strictObject({
    /** A queue or a family, with or without its slash. Without it, all. */
    queue: z.string().min(1).max(200).optional(),
    id: z
      .string()
      .regex(/^\d{1,18}$/, "An id is a number from `oxherd queues status`")
      .optional(),
    /** For a purge: the rows that are waiting, and not the dead letters. */
    pending: z.boolean().optional(),
  })
  .refine(
    ({ pending, queue }) => !pending || queue !== undefined,
    "Name the queue whose pending rows are to be deleted.",
  );

export type Selection = z.infer<typeof selectionSchema>;

export interface QueuesStatus {
  readonly queues: readonly { queue: string; pending: number; delayed: number; dead: number; served: boolean }[];
  /** The latest, without their payloads, which hold people's messages. */
  readonly dead: readonly { id: string; queue: string; line: string; attempts: number; at: number; error: string }[];
}

/** Matches the queue or family that is the first parameter. */
export const named = "(queue = $1 or starts_with(queue, rtrim($1, '/') || '/'))";
const selected = `($1::text is null or ${named}) and ($2::bigint is null or id = $2)`;

const QUEUES = `
  select queue, coalesce(size, 0) as pending, coalesce(dead, 0) as dead,
    (select count(*)::int from oxherd.queue q where q.queue = s.queue and delayed) as delayed,
    exists (select from oxherd.leases where name = queue and owner in (select id from oxherd.live_owners)) as served
  from oxherd.queue_sizes s
    left join (select queue, count(*)::int as dead from oxherd.dead_letters group by queue) d using (queue)
  order by queue`;
const LATEST_DEAD = `
  select id, queue, line, attempts, died_at as at, error from oxherd.dead_letters order by died_at desc, id desc limit 20`;
const DUE = `
  select queue, min(id)::float8 as first, max(id)::float8 as last from oxherd.queue
  where not delayed and priority < 3 group by queue`;
// A row whose key has been enqueued again has been replaced, and is not brought back.
const RETRY = `
  with dead as (delete from oxherd.dead_letters where ${selected} returning *)
  insert into oxherd.queue (id, queue, line, priority, key, run_at, payload, progress)
  select id, queue, line, priority, key, 0, payload, progress from dead order by id desc on conflict do nothing`;

/** What an operator can see of the queues, and do to them. */
export class Inspection {
  readonly #sql: Sql;
  readonly #onChange: () => void;

  constructor(sql: Sql, onChange = () => {}) {
    this.#sql = sql;
    this.#onChange = onChange;
  }

  async status(): Promise<QueuesStatus> {
    const queues = await this.#sql.query({ text: QUEUES });
    const dead = await this.#sql.query({ text: LATEST_DEAD });
    return {
      queues: queues.rows.map((row) => ({ ...row, served: row.served || this.#sql.embedded })),
      dead: dead.rows.map((row) => ({
        ...row,
        line: row.line.startsWith(":") ? decodeName(row.line.slice(1)) : "",
        error: JSON.parse(row.error),
      })),
    };
  }

  /** The lowest and highest id that is due in each queue. Rows of low priority are meant to wait, and are left out. */
  async due(): Promise<{ queue: string; first: number; last: number }[]> {
    return (await this.#sql.query({ text: DUE })).rows;
  }

  /** Puts dead letters back at the head of their lines, to go on from their last checkpoint. Gives their number. */
  retry(selection: Selection): Promise<number> {
    return this.#change(RETRY, selection);
  }

  /** Deletes dead letters, or pending rows. Gives their number. */
  purge(selection: Selection): Promise<number> {
    return this.#change(
      `delete from oxherd.${selection.pending ? "queue" : "dead_letters"} where ${selected}`,
      selection,
    );
  }

  async #change(text: string, { queue, id }: Selection): Promise<number> {
    const { rowCount } = await this.#sql.query({ text, values: [queue && encodeName(queue), id] });
    this.#onChange();
    return rowCount ?? 0;
  }
}
