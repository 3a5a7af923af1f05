// Adds pairings to a data folder, and prints how many sightings it holds. Its argument is its options as JSON.
import { fileURLToPath } from "node:url";
import { sql } from "drizzle-orm";
import { openStorage } from "#storage";
import { openProject } from "../../../dist/apps/cli/project.js";
import { lineOf, startingWith } from "../../../dist/packages/plugins/repeater/lines.js";
import { shipped } from "../../../dist/packages/plugins/shipped.js";
import { FIRST_GROUP, WORDS } from "../messages/traffic.js";

const { data, pairings, groups } = JSON.parse(process.argv[2]);
process.env.OXHERD_DATA_DIR = data;
const config = fileURLToPath(new URL("oxherd.config.js", import.meta.url));
const { project, instruments } = await openProject({ config });
const storage = await openStorage(project.settings, instruments);
const db = await storage.pluginDatabase("repeater", shipped("repeater/migrations"));

// Stored cues start with two of the traffic's words, so that new pairings land all over the index.
const cueOf = (text) => lineOf(text, startingWith([])).cue;
const cues = JSON.stringify([...new Set(WORDS.flatMap((one) => WORDS.map((other) => cueOf(`${one} ${other}`))))]);

// The first for each pair of words is strong, and is what the traffic's shortest lines are answered with.
for (let group = 0; group < groups && pairings > 0; group++) {
  await db.execute(sql`
    with cues as materialized (select array(select json_array_elements_text(${cues}::json)) as list)
    insert into repeater_pairings
    select ${`qq:group:${FIRST_GROUP + group}`},
      (list[1 + i % cardinality(list)] || case when i < cardinality(list) then '' else ' 第 ' || i end) collate "C" as cue,
      '这是学过的一句话 ' || i % 1000,
      case when i < cardinality(list) then 3 else 1 end,
      ${Math.floor(Date.now() / 1000)}
    from cues, generate_series(0, ${Math.ceil(pairings / groups) - 1}::int) as i order by cue`);
}
if (pairings > 0) await db.execute(sql`vacuum analyze repeater_pairings`);

const { rows } = await db.execute(
  sql`select count(*)::int as stored, sum(count)::int as sightings from repeater_pairings`,
);
await storage.close();
console.log(JSON.stringify(rows[0]));
