import type { NodePgQueryResultHKT } from "drizzle-orm/node-postgres";
import { customType, type PgDatabase, pgSchema, primaryKey, text } from "drizzle-orm/pg-core";

/** The database, or a transaction in it. */
export type Queryable = PgDatabase<NodePgQueryResultHKT>;

export const core = pgSchema("oxherd");

const bytea = customType<{ data: Uint8Array }>({ dataType: () => "bytea" });

export const files = core.table(
  "files",
  {
    plugin: text().notNull(),
    name: text().notNull(),
    bytes: bytea().notNull(),
  },
  (table) => [primaryKey({ columns: [table.plugin, table.name] })],
);
