// How long the quick commands take, beside a Node that does nothing.
import { spawnSync } from "node:child_process";
import { median } from "../figures.js";
import { CLI, newProject, PROJECTS, serve } from "./projects.js";

const COMMANDS = ["--help", "--version", "status", "accounts list", "explain /ping", "explain /ping --offline"];

async function measure({ runs }, onEnd) {
  const project = await newProject(PROJECTS.scaffold, { postgres: true }, onEnd);
  await serve("postgres", project, onEnd);
  const rows = [
    { command: "node (the floor)", args: ["--eval", ""], times: [] },
    ...COMMANDS.map((words) => ({ command: `oxherd ${words}`, args: [CLI, ...words.split(" ")], times: [] })),
  ];
  // A short command is noisy, so it gets more runs than the other cases.
  for (let run = 0; run < 3 * runs; run++) {
    for (const { command, args, times } of rows) {
      const start = performance.now();
      const { status, stderr } = spawnSync(process.execPath, args, { cwd: project.cwd, env: project.env });
      times.push(performance.now() - start);
      // 2 is a status with an alert.
      if (status !== 0 && status !== 2) throw new Error(`${command} failed: ${stderr}`);
    }
  }
  const floorMs = median(rows[0].times);
  return rows.map(({ command, times }) => ({ command, ms: median(times), ratio: median(times) / floorMs }));
}

export const commands = {
  measure,
  columns: [
    ["Command", "command"],
    ["ms", "ms", 0],
    ["× floor", "ratio", 1],
  ],
};
