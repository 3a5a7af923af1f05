import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { resolveSettings } from "#config";
import { systemClock } from "#time";
import { scratchStorage, templateFolder } from "../../packages/storage/scratch.ts";
import { testInstruments } from "./instruments.ts";

/** Gives a data folder an empty embedded database if it has none, by a copy, since creating one takes seconds. */
export async function seedDatabase(dataDir) {
  const folder = join(dataDir, "database");
  if (existsSync(folder)) return;
  if (!existsSync(templateFolder())) {
    const first = scratchStorage(resolveSettings({}, {}), testInstruments(systemClock));
    await first.sql.query({ text: "select" }).finally(first.close);
  }
  cpSync(templateFolder(), folder, { recursive: true });
}
