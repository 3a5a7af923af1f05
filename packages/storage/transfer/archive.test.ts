import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { runs, spoilt } from "../../../test/support/spoil.ts";
import { readArchive } from "./archive.ts";

const file = join(scratchFolder(afterAll), "export.gz");
const stamp = { format: "oxherd-export", version: 1 };
const entries = [
  { type: "contents", migrated: 1, objects: ["a"] },
  { type: "rows", schema: "s", name: "n", columns: ["c"], rows: [["a\u2028b"], [null]] },
  { type: "end", tables: 1, rows: 2 },
];
const packed = (lines) => gzipSync(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
const whole = packed([stamp, ...entries]);

/** The entries, or else the error's message. */
async function read(bytes) {
  writeFileSync(file, bytes);
  const found = [];
  try {
    for await (const entry of readArchive(file)) found.push(entry);
    return found;
  } catch (error) {
    expect(error).toMatchObject({ name: "StorageError", message: expect.stringContaining(file) });
    return error.message;
  }
}

test("a cut or changed file is refused by name, or else reads as it was written", async () => {
  const place = fc.nat(whole.length - 1);
  const cut = place.map((length) => whole.subarray(0, length));
  const changed = fc.tuple(place, fc.nat(255)).map(([at, byte]) => Buffer.from(whole).fill(byte, at, at + 1));
  await fc.assert(
    fc.asyncProperty(fc.oneof(cut, changed), async (bytes) => {
      expect([entries, expect.any(String)]).toContainEqual(await read(bytes));
    }),
    runs(100),
  );
});

test("an archive with any field spoilt is refused by name, or read to its end", async () => {
  await fc.assert(
    fc.asyncProperty(spoilt([stamp, ...entries]), async (lines) => {
      const found = await read(packed(lines));
      expect(typeof found === "string" || found.at(-1).type === "end").toBe(true);
    }),
    runs(100),
  );
});

test("another gzipped file is refused before it is unpacked", async () => {
  expect(await read(gzipSync(Buffer.alloc(1e6)))).toMatch(/not an Oxherd export: a line is too long/);
});
