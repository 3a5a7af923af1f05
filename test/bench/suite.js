// What every suite has: options, a scratch folder, medians and a report.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { median } from "./figures.js";

export const MACHINE = `${availableParallelism()} × ${cpus()[0]?.model}, Node ${process.versions.node}`;

export function count(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

export function positive(text) {
  if (!(Number(text) > 0 && Number.isFinite(Number(text)))) throw new InvalidArgumentError("Give a number above zero.");
  return Number(text);
}

export const listOf = (parse) => (text) => text.split(",").map((item) => parse(item));

/**
 * A command to add options to. `run(options, ...args)` resolves with `{ text, caption, fault, ...figures }`: the parts
 * of the report, what was measured, what Oxherd did wrong if anything, and what `--json` prints in their place.
 */
export function suite(name, description, run, { readsProc = true } = {}) {
  const command = new Command(name).description(description).option("--json", "print the figures as one line of JSON");
  return command.action(async () => {
    if (readsProc && process.platform !== "linux")
      throw new Error("The benchmark reads /proc: run it on Linux or WSL.");
    const { json, ...options } = command.opts();
    const { text, caption, fault, ...figures } = await run(options, ...command.processedArgs);
    const report = [...text, caption ? `${caption}; ${MACHINE}` : MACHINE].join("\n\n");
    console.log(json ? JSON.stringify({ machine: MACHINE, options, ...figures }) : report);
    if (fault) throw new Error(fault);
  });
}

/** Has `use` work in an empty folder, which is then removed. */
export async function inScratch(use) {
  const folder = mkdtempSync(join(tmpdir(), "oxherd-bench-"));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Measures each of `arms` in each round. They take turns, so that a machine that drifts slows them all alike. */
export async function inRounds(rounds, arms, measure, describe) {
  const runs = [];
  for (let round = 1; round <= rounds; round++) {
    for (const arm of arms) {
      const run = { ...arm, ...(await measure(arm, round)) };
      console.error(`${round}/${rounds}  ${describe(run)}`);
      runs.push(run);
    }
  }
  return runs;
}

/** One row for an arm's runs. Figures are medians, but `faults` are totals: a median would hide one bad run. */
export function rowOf(arm, runs, faults = []) {
  const alike = runs.filter((run) => Object.keys(arm).every((key) => run[key] === arm[key]));
  const combine = (key, values) => (faults.includes(key) ? values.reduce((sum, n) => sum + n) : median(values));
  const all = (key) => alike.map((run) => run[key]);
  const figures = Object.keys(alike[0]).filter((key) => !(key in arm));
  return { ...arm, ...Object.fromEntries(figures.map((key) => [key, combine(key, all(key))])) };
}
