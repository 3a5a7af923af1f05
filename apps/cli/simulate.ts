import { z } from "zod";
import { secretsIn } from "#config";
import { type Round, simulate as run, type Simulation } from "#simulate";
import { createLogger, Metrics } from "#telemetry";
import { systemClock } from "#time";
import { type GlobalOptions, readProject } from "./project.ts";
import { finish, inline, json, table } from "./terminal.ts";

const upTo = (most: number) => z.coerce.number().int().min(1).max(most);
const numbers = z.object({
  accounts: upTo(1000),
  groups: upTo(5000),
  seconds: z.coerce.number().positive().max(600),
  rate: upTo(1_000_000).optional(),
});

export async function simulate(options: GlobalOptions & { readonly say?: string[]; readonly json?: boolean }) {
  const { data: size, error } = numbers.safeParse(options);
  if (error) throw new Error(error.issues.map(({ path, message }) => `--${path.join()}: ${message}`).join("\n"));
  const project = await readProject(options);
  const log = await createLogger({ logLevel: options.json ? "silent" : "error" }, secretsIn(project.settings));
  // So that the scratch database is removed.
  const interrupted = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => interrupted.abort());
  process.on("unhandledRejection", (err) => log.error({ err }, "A promise failed with nobody waiting for it"));

  console.error(`Simulating ${size.accounts} accounts in ${size.groups} groups, on a scratch database.`);
  const watcher = { onRound: (round: Round) => console.error(describeRound(round)), signal: interrupted.signal };
  const instruments = { clock: systemClock, log, metrics: new Metrics() };
  const result = await run(project, { ...size, say: options.say }, watcher, instruments);
  finish(options.json ? json(result) : describe(result));
}

const count = (number: number) => number.toLocaleString("en");

function describeRound({ rate, held, replies, behindMs, shed }: Round): string {
  const figures = `${count(replies)} replies, at most ${count(behindMs)} ms behind, ${count(shed)} handlers shed`;
  return `${count(rate).padStart(7)} messages a second: ${held ? "held" : "not held"} (${figures})`;
}

function describe({ commands, rounds, heldRate, plugins }: Simulation): string {
  const rows = plugins.map(({ plugin, runs, busyMs, elapsedMs, failures, shed }) => [
    plugin,
    count(runs),
    `${count(busyMs)} ms`,
    `${count(elapsedMs)} ms`,
    count(failures),
    count(shed),
  ]);
  const ran = plugins.filter(({ runs }) => runs > 0);
  const [busiest] = ran;
  const [longest] = ran.toSorted((a, b) => b.elapsedMs - a.elapsedMs);
  const atLeast = rounds.every(({ held }) => held) ? "at least " : "";
  return [
    "",
    table([["PLUGIN", "RUNS", "BUSY", "ELAPSED", "FAILURES", "SHED"], ...rows]),
    "",
    commands.length > 0 ? inline(`One message in ten was one of: ${commands.join(", ")}`) : "No message was a command.",
    heldRate > 0 ? `They hold ${atLeast}${count(heldRate)} messages a second.` : "No rate was held.",
    busiest ? `"${busiest.plugin}" costs most on the event loop.` : "No handler ran. Name some messages with --say.",
    ...(longest && longest !== busiest ? [`"${longest.plugin}" takes most time, counting its waits.`] : []),
  ].join("\n");
}
