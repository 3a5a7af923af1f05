// From the command to the first answered message, and the memory at that moment.
import { FakeQQ } from "../../support/fleet.js";
import { median } from "../figures.js";
import { treeOf } from "../usage.js";
import { newProject, PROJECTS, SETUPS, serve, tidily } from "./projects.js";

const KINDS = [
  ["floor", "bare"],
  ["postgres", "bare"],
  ["postgres", "scaffold"],
  ["embedded", "bare"],
  ["embedded", "scaffold"],
  ["cluster-2", "scaffold"],
];

async function startOnce(setup, project, onEnd) {
  const qq = new FakeQQ(project);
  const group = qq.group(qq.accounts("napcat"));
  const start = performance.now();
  const { pid } = await serve(setup, project, onEnd);
  onEnd(() => qq.close());
  await qq.connect();
  group.say("alice", setup === "floor" ? "/cmd0a ping" : "/ping");
  await group.replies(1);
  const [{ rssMiB, peakMiB }, ...children] = treeOf(pid);
  return { ms: performance.now() - start, ...(children.length === 0 && { rssMiB, peakMiB }) };
}

async function measure({ runs, setups }, onEnd) {
  const rows = [];
  for (const [setup, kind] of KINDS.filter(([setup]) => setups.includes(setup))) {
    const project = await newProject(PROJECTS[kind], SETUPS[setup], onEnd);
    const starts = [];
    while (starts.length <= runs) starts.push(await tidily((onStop) => startOnce(setup, project, onStop)));
    const [first, ...later] = starts;
    const medians = Object.fromEntries(Object.keys(first).map((key) => [key, median(later.map((one) => one[key]))]));
    const names = { setup, config: kind === "bare" ? "none" : ".ts" };
    rows.push({ ...names, start: "first", ...first }, { ...names, start: "later", ...medians });
  }
  return rows;
}

export const start = {
  measure,
  columns: [
    ["Set-up", "setup"],
    ["Config", "config"],
    ["Start", "start"],
    ["ms to an answer", "ms", 0],
    ["MiB", "rssMiB", 0],
    ["Peak MiB", "peakMiB", 0],
  ],
};
