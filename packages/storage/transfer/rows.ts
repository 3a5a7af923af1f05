import pg from "pg";
import type { Entry } from "./archive.ts";
import { quoted, type Table } from "./catalog.ts";
import { queryAsText } from "./session.ts";

const BATCH_ROWS = 2000;
const BATCH_BYTES = 1024 * 1024;
const PIECE_BYTES = 384 * 1024;

/** A table's rows in batches. A row may be a whole file, so a second cursor goes ahead and measures them. */
export async function* rowsOf(client: pg.Client, table: Table): AsyncGenerator<Entry> {
  const { schema, name, columns, binary } = table;
  const names = columns.map(pg.escapeIdentifier);
  // A `bytea` is written with two digits a byte, and measured without being read.
  const sizes = names.map((column, index) =>
    binary[index] ? `2 * coalesce(octet_length(${column}), 0)::bigint` : `octet_length(format('%s', ${column}))`,
  );
  await client.query(`
    declare sizes no scroll cursor for select ctid, ${["0::bigint", ...sizes].join(" + ")} from only ${quoted(table)};
    declare contents no scroll cursor for select ${names} from only ${quoted(table)}`);

  let [count, bytes] = [0, 0];
  async function* batch(): AsyncGenerator<Entry> {
    if (count === 0) return;
    const { rows } = await queryAsText(client, `fetch ${count} from contents`);
    [count, bytes] = [0, 0];
    yield { type: "rows", schema, name, columns, rows };
  }

  for (;;) {
    const { rows } = await queryAsText(client, `fetch ${BATCH_ROWS} from sizes`);
    if (rows.length === 0) break;
    for (const [place, size] of rows) {
      if (bytes + Number(size) > BATCH_BYTES) yield* batch();
      if (Number(size) <= BATCH_BYTES) [count, bytes] = [count + 1, bytes + Number(size)];
      else {
        await client.query("move 1 from contents");
        yield* piecesOf(client, table, `${place}`);
        yield { type: "rows", schema, name, columns, rows: [columns.map(() => null)] };
      }
    }
    yield* batch();
  }
  await client.query("close sizes; close contents");
}

/** Each value of the row at `place` that is not null. The server holds it whole, and this process a piece at a time. */
async function* piecesOf(client: pg.Client, table: Table, place: string): AsyncGenerator<Entry> {
  for (const [column, name] of table.columns.map(pg.escapeIdentifier).entries()) {
    const binary = table.binary[column] === true;
    // Joining and `offset` have a stored value unpacked once, and not for each piece.
    const bytes = binary ? `${name} || ''::bytea` : `convert_to(format('%s', ${name}), 'UTF8')`;
    await client.query(`
      declare pieces no scroll cursor for select encode(substring(bytes from start for ${PIECE_BYTES}), 'base64')
      from (
        select ${bytes} as bytes from only ${quoted(table)} where ctid = '${place}' and num_nulls(${name}) = 0 offset 0
      ) whole, generate_series(1, greatest(octet_length(bytes), 1), ${PIECE_BYTES}) start`);
    for (;;) {
      const [row] = (await queryAsText(client, "fetch 1 from pieces")).rows;
      if (!row) break;
      yield { type: "piece", column, binary, base64: `${row[0]}` };
    }
    await client.query("close pieces");
  }
}
