import type { AccountId, ChatId } from "#chat";
import type { Sql, StateKey } from "#storage";

// These are state rows, so that they commit with a queue's rows. No plugin can have this name.
const OWNER = "oxherd/telegram";
const KEPT_MS = 30 * 86_400_000;

/** `at` is when it was written, in milliseconds since the epoch. */
export interface Dated {
  readonly at: number;
}

export const cursorKey = (bot: AccountId): StateKey => ({ plugin: OWNER, name: "cursor", scope: bot });

export function panelKey(chat: ChatId, key: string): StateKey {
  return { plugin: OWNER, name: `panel ${key}`, scope: `in/${chat}` };
}

export function recentSendsKey(bot: AccountId, group: ChatId): StateKey {
  return { plugin: OWNER, name: "recent sends", scope: `${bot}/${group}` };
}

/** A panel that was left for this long is sent anew, and the rest has lost its meaning much sooner. */
export async function pruneRecords(sql: Sql, now: number): Promise<void> {
  await sql.query({
    text: "delete from oxherd.state where plugin = $1 and case when plugin = $1 then (json::jsonb ->> 'at')::float8 end < $2",
    values: [OWNER, now - KEPT_MS],
  });
}
