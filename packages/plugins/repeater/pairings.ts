import { type SQL, sql } from "drizzle-orm";
import type { ChatId, Plugin } from "#sdk";
import { shipped } from "../shipped.ts";

/** A pairing is answered with once it has been seen this often. The table's partial index has the same number. */
const STRONG = sql.raw("3");

/** In a group, `reply` followed a line with this `cue`. */
export type Pairing = { readonly chat: ChatId; readonly cue: string; readonly reply: string };

/** How often a pairing has been seen, and when last, in seconds since the epoch. */
export type Sightings = Pairing & { count: number; seen: number };

type Database = Awaited<ReturnType<Plugin["database"]>>;

/** The table of all that has been learned. */
export class Pairings {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  static async open(plugin: Plugin): Promise<Pairings> {
    return new Pairings(await plugin.database(shipped("repeater/migrations")));
  }

  /** Adds them in one statement, and gives those that are strong now. */
  add(batch: readonly Sightings[]): Promise<Pairing[]> {
    // In the order of the key, so that two workers' batches cannot deadlock.
    return this.#rows(sql`
      with added as (
        insert into repeater_pairings as old
        select * from json_populate_recordset(null::repeater_pairings, ${JSON.stringify(batch)}) order by 1, 2, 3
        on conflict (chat, cue, reply)
        do update set count = old.count + excluded.count, seen = greatest(old.seen, excluded.seen)
        returning chat, cue, reply, count
      )
      select chat, cue, reply from added where count >= ${STRONG}`);
  }

  /** The latest first. */
  strong(chat: ChatId, limit: number): Promise<Omit<Pairing, "chat">[]> {
    return this.#rows(sql`
      select cue, reply from repeater_pairings
      where chat = ${chat} and count >= ${STRONG} order by seen desc limit ${limit}`);
  }

  async census(chat: ChatId): Promise<{ known: number; strong: number }> {
    const [row] = await this.#rows<{ known: number; strong: number }>(sql`
      select count(*)::int as known, (count(*) filter (where count >= ${STRONG}))::int as strong
      from repeater_pairings where chat = ${chat}`);
    return row ?? { known: 0, strong: 0 };
  }

  async *groups(): AsyncGenerator<ChatId> {
    for (let last = ""; ; ) {
      const [next] = await this.#rows<{ chat: ChatId }>(
        sql`select chat from repeater_pairings where chat > ${last} order by chat limit 1`,
      );
      if (!next) return;
      yield next.chat;
      last = next.chat;
    }
  }

  /** Removes those that were last seen before the time for their kind. */
  async prune(chat: ChatId, before: { weak: number; strong: number }): Promise<void> {
    await this.#rows(sql`
      delete from repeater_pairings where chat = ${chat}
      and seen < case when count >= ${STRONG} then ${before.strong}::bigint else ${before.weak}::bigint end`);
  }

  async forget(chat: ChatId): Promise<void> {
    await this.#rows(sql`delete from repeater_pairings where chat = ${chat}`);
  }

  async #rows<Row>(query: SQL): Promise<Row[]> {
    try {
      return (await this.#db.execute(query)).rows as Row[];
    } catch (error) {
      // Drizzle's wrapper quotes the parameters, and people's messages do not belong in the log.
      throw (error as Error).cause ?? error;
    }
  }
}
