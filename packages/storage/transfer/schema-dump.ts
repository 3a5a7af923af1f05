import { on } from "node:events";
import { Worker } from "node:worker_threads";
import type pg from "pg";
import { SCHEMA_DUMP_ENTRY } from "../installed.ts";
import type { DumpMessage, DumpOrder } from "./schema-dump-entry.ts";
import { queryAsText, type TextRow } from "./session.ts";

/** Roles, tablespaces and replication belong to a server, and not to the fleet's data. */
const PORTABLE = [
  "--quote-all-identifiers",
  "--no-owner",
  "--no-privileges",
  "--no-tablespaces",
  "--no-publications",
  "--no-subscriptions",
];

/** The library removes such lines from its output, even from within a string. */
const TAKEN_FOR_A_COMMAND = /[\n\r\u2028\u2029]\\(un)?restrict\b/i;

/**
 * The SQL that comes before or after the rows, by pg_dump. Its queries run on `client`, so it sees that transaction's
 * snapshot, on any server, with nothing installed.
 */
export async function dumpSchema(client: pg.Client, section: "pre-data" | "post-data"): Promise<string> {
  const { rows } = await client.query("show server_version");
  const order: DumpOrder = {
    args: [`--section=${section}`, ...PORTABLE],
    greeting: greeting(rows[0].server_version),
    answered: new Int32Array(new SharedArrayBuffer(4)),
  };
  const thread = new Worker(SCHEMA_DUMP_ENTRY, { workerData: order, execArgv: [] });
  try {
    for await (const [message] of on(thread, "message") as AsyncIterable<[DumpMessage]>) {
      if ("dump" in message) {
        await client.query("deallocate all");
        // Servers before 17 do not know this setting.
        return message.dump.replace("\nSET transaction_timeout = 0;", "");
      }
      thread.postMessage(answer(await queryAsText(client, message.query)));
      Atomics.store(order.answered, 0, 1);
      Atomics.notify(order.answered, 0);
    }
    throw new Error("pg_dump gave no output");
  } finally {
    await thread.terminate();
  }
}

// What follows is the server's side of the wire protocol, as far as pg_dump needs it.

const int = (bytes: number, value: number) => {
  const buffer = Buffer.alloc(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
};
const text = (value: string) => Buffer.from(`${value}\0`);
const message = (type: string, parts: Buffer[]) => {
  const body = Buffer.concat(parts);
  return Buffer.concat([Buffer.from(type), int(4, body.length + 4), body]);
};
const READY = message("Z", [Buffer.from("I")]);

function greeting(version: string): Uint8Array {
  const status = { server_version: version, client_encoding: "UTF8", standard_conforming_strings: "on" };
  const reports = Object.entries(status).map((pair) => message("S", pair.map(text)));
  return Buffer.concat([message("R", [int(4, 0)]), ...reports, READY]);
}

function answer({ fields, rows, command }: pg.QueryArrayResult<TextRow>): Uint8Array {
  // Of a column, it reads only the name.
  const description = [int(2, fields.length), ...fields.flatMap(({ name }) => [text(name), Buffer.alloc(18)])];
  const data = rows.map((row) => message("D", [int(2, row.length), ...row.flatMap(cell)]));
  const head = fields.length > 0 ? [message("T", description)] : [];
  return Buffer.concat([...head, ...data, message("C", [text(command)]), READY]);
}

function cell(value: string | null): Buffer[] {
  if (value === null) return [int(4, -1)];
  if (TAKEN_FOR_A_COMMAND.test(value)) {
    throw new Error(`a definition has a line that starts with \\restrict: ${JSON.stringify(value.slice(0, 200))}`);
  }
  const bytes = Buffer.from(value);
  return [int(4, bytes.length), bytes];
}
