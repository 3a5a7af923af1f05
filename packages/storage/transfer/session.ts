import pg from "pg";
import { reasonOf } from "#errors";
import { StorageError } from "../errors.ts";
import type { Backend } from "../pool.ts";

export const TRANSFER_NAME = "oxherd-db";

const CONNECT_MS = 30_000;

/**
 * Values travel as text, which these settings make exact and the same on every server. Scans start at the first row, as
 * an export's two cursors on a table must agree.
 */
const SETTINGS = `
  set statement_timeout = 0; set idle_in_transaction_session_timeout = 0; set lock_timeout = '60s';
  set datestyle = iso; set intervalstyle = postgres; set extra_float_digits = 3; set bytea_output = hex;
  set lc_monetary = 'C'; set search_path = ''; set synchronize_seqscans = off`;

/** Runs `work` on a connection of its own, whose end rolls back whatever was not committed. */
export async function inSession<Result>(
  { connection, advice }: Pick<Backend, "connection" | "advice">,
  work: (client: pg.Client) => Promise<Result>,
): Promise<Result> {
  const client = new pg.Client({ ...connection, application_name: TRANSFER_NAME, connectionTimeoutMillis: CONNECT_MS });
  client.on("error", () => {});
  try {
    await client.connect().catch((error) => {
      throw new StorageError("storage_unavailable", `Cannot connect to the database: ${reasonOf(error)}. ${advice}`);
    });
    await client.query(SETTINGS);
    return await work(client);
  } finally {
    await client.end();
  }
}

export type TextRow = (string | null)[];

/** With every value as the server wrote it. */
export function queryAsText(client: pg.Client, text: string): Promise<pg.QueryArrayResult<TextRow>> {
  return client.query({ text, rowMode: "array", types: { getTypeParser: () => String } });
}
