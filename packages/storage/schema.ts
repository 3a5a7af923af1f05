import type { NodePgQueryResultHKT } from "drizzle-orm/node-postgres";
import { bigint, customType, type PgDatabase, pgSchema, primaryKey, text } from "drizzle-orm/pg-core";

/** The database, or a transaction in it. */
export type Queryable = PgDatabase<NodePgQueryResultHKT>;

export const core = pgSchema("oxherd");

const bytea = customType<{ data: Uint8Array }>({ dataType: () => "bytea" });

export const state = core.table(
  "state",
  {
    plugin: text().notNull(),
    name: text().notNull(),
    scope: text().notNull(),
    // Not jsonb, which refuses NUL and lone surrogates and reorders keys.
    json: text().notNull(),
    // From one sequence for all rows, so a key that is deleted and made again never repeats a version.
    version: bigint({ mode: "number" }).generatedByDefaultAsIdentity(),
  },
  (table) => [primaryKey({ columns: [table.plugin, table.name, table.scope] })],
);

export const files = core.table(
  "files",
  {
    plugin: text().notNull(),
    name: text().notNull(),
    bytes: bytea().notNull(),
  },
  (table) => [primaryKey({ columns: [table.plugin, table.name] })],
);
