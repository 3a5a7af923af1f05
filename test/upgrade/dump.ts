import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished } from "vitest";
import { resolveSettings } from "#config";
import { exportDatabase } from "#storage";
import { systemClock } from "#time";
import { readArchive } from "../../packages/storage/transfer/archive.ts";
import { quoted } from "../../packages/storage/transfer/catalog.ts";
import { image, until } from "../support/fleet.js";
import { testInstruments } from "../support/instruments.ts";
import { ACCOUNT, MADE_AT, PEOPLE, startFleet } from "./fleet.ts";

/** Has a cluster put something in every table, and gives its database as SQL, with work still in hand. */
export async function makeDump(settings, rowsOf) {
  let hurry;
  const fleet = await startFleet(MADE_AT, settings, new Promise((resolve) => (hurry = resolve)));
  onTestFinished(() => hurry());
  const { ask, admin, group, bot, supergroup, shopper, reminded, unlucky, waiting, owed } = fleet;
  const holds = async (from) => (await rowsOf(`select from ${from}`)).length > 0;

  for (const text of ["/count", "/count", "/fortune", "/save", "/receipt", "/rules"]) await ask(text);
  const pin = { method: "POST", body: JSON.stringify({ type: "pin", account: ACCOUNT, shard: "a" }) };
  await until(async () => /pinned to a/.test(await (await admin.request("/api/commands", pin)).text()));
  // Overload may shed any one line, so the talk goes on until the repeater has learned from it.
  const talk = () => {
    for (const content of ["今天吃什么", "火锅", [image("ab")]])
      group.say(content === "火锅" ? PEOPLE.bob : PEOPLE.alice, content);
    return holds("repeater_pairings");
  };
  await expect.poll(talk, { interval: 500, timeout: 60_000 }).toBe(true);

  supergroup.say("ann", "/echo first");
  reminded.say("/remind tea");
  unlucky.say("/brittle glass");
  shopper.say("/shop");
  await Promise.all([supergroup, reminded, unlucky, shopper].map((chat) => chat.replies(1)));
  shopper.press("Rice");
  await shopper.replies(1);
  await until(async () => (await holds("oxherd.dead_letters")) && !(await holds("oxherd.queue where not delayed")));

  const release = bot.hold("sendMessage");
  onTestFinished(() => void release());
  waiting.say("/slow");
  owed.say("/echo owed");
  await until(() => holds("oxherd.queue where queue like 'outbox/%'"));

  const file = join(settings.dataDir, "made.oxherd");
  const options = { file, force: false, signal: new AbortController().signal };
  await exportDatabase(resolveSettings(settings, {}), options, testInstruments(systemClock));
  const statements = [];
  for await (const entry of readArchive(file)) statements.push(...sqlOf(entry));
  return `${statements.join("\n")}\n`;
}

function sqlOf(entry) {
  const literal = (value) => (value === null ? "NULL" : pg.escapeLiteral(value).trim());
  switch (entry.type) {
    case "sql":
      return entry.text.split("\n").filter((line) => line && !line.startsWith("--"));
    case "rows": {
      const rows = entry.rows.map((row) => `  (${row.map(literal).join(", ")})`);
      return [
        `INSERT INTO ${quoted(entry)} (${entry.columns.map(pg.escapeIdentifier).join(", ")}) VALUES`,
        `${rows.join(",\n")};`,
      ];
    }
    case "sequence":
      return [`SELECT setval(${literal(quoted(entry))}, ${entry.value}, ${entry.called});`];
    default:
      return [];
  }
}
