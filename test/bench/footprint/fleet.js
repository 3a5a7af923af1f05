// What a large fleet costs in memory, and in CPU while nobody speaks.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { treeOf } from "../usage.js";
import { Herd } from "./herd.js";
import { serveWorkload } from "./projects.js";

/** V8 tidies its heap some seconds after the work ends, which is no cost of being idle. */
const SETTLE_MS = 20_000;
const PARTS = {
  reaper: /^oxherd reaper/,
  hub: /member\.js.* hub/,
  worker: /member\.js/,
  supervisor: /index\.js cluster/,
  NATS: /nats-server/,
  Postgres: /postgres/,
};

/** Postgres's processes are one part. Resident memory counts a shared page for each process, and PSS divides it. */
function usageByPart(root) {
  const parts = new Map();
  let workers = 0;
  for (const { pid, ...usage } of treeOf(root)) {
    const command = readProc(pid, "cmdline").replaceAll("\0", " ");
    if (!command) continue;
    usage.shareMiB = Number(/^Pss:\s*(\d+)/m.exec(readProc(pid, "smaps_rollup"))?.[1] ?? 0) / 1024;
    let part = Object.keys(PARTS).find((name) => PARTS[name].test(command)) ?? "process";
    if (part === "worker") part = `worker ${++workers}`;
    const sums = parts.get(part) ?? { cpuMicros: 0, rssMiB: 0, peakMiB: 0, shareMiB: 0 };
    for (const key of Object.keys(sums)) sums[key] += usage[key];
    parts.set(part, sums);
  }
  return parts;
}

/** Empty if the process has just ended. */
function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The set-ups run side by side, since most of the time is spent waiting: the survey is paced. */
async function measure({ setups, idle, messages, ...shape }, onEnd) {
  const runs = [];
  const note = (run, moment) => Object.assign(run, { [moment]: usageByPart(run.server.pid) });
  for (const setup of setups) {
    const run = { setup, ...(await serveWorkload(setup, onEnd)) };
    run.herd = new Herd(run.project, shape, onEnd);
    runs.push(note(run, "started"));
    await run.herd.connect();
  }
  console.error("Waiting for the surveys…");
  await Promise.all(runs.map(({ setup, herd }) => setup === "floor" || herd.surveyed()));
  await sleep(SETTLE_MS);
  for (const run of runs) note(run, "surveyed");
  await sleep(idle * 1000);
  for (const run of runs) note(run, "rested");
  for (const run of runs) await run.herd.talk(messages).then(() => note(run, "talked"));
  await sleep(idle * 1000);
  for (const run of runs) note(run, "calmed");

  return runs.flatMap(({ setup, started, surveyed, rested, talked, calmed }) => {
    const rows = Array.from(talked, ([part, { rssMiB, peakMiB }]) => ({
      setup,
      part,
      startedMiB: started.get(part).rssMiB,
      restedMiB: rested.get(part).rssMiB,
      talkedMiB: rssMiB,
      peakMiB,
      calmedMiB: calmed.get(part).rssMiB,
      shareMiB: calmed.get(part).shareMiB,
      idlePercent: (rested.get(part).cpuMicros - surveyed.get(part).cpuMicros) / idle / 10_000,
    }));
    const sum = (key) => [key, rows.reduce((total, row) => total + row[key], 0)];
    const all = Object.fromEntries(
      ["startedMiB", "restedMiB", "talkedMiB", "calmedMiB", "shareMiB", "idlePercent"].map(sum),
    );
    return rows.length > 1 ? [...rows, { setup, part: "all", ...all }] : rows;
  });
}

export const fleet = {
  measure,
  columns: [
    ["Set-up", "setup"],
    ["Part", "part"],
    ["Started MiB", "startedMiB", 0],
    ["Surveyed MiB", "restedMiB", 0],
    ["After traffic MiB", "talkedMiB", 0],
    ["Peak MiB", "peakMiB", 0],
    ["Idle again MiB", "calmedMiB", 0],
    ["Its PSS", "shareMiB", 0],
    ["Idle, % of a core", "idlePercent", 2],
  ],
};
