import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { until } from "./fleet.js";

export const CLI = resolve("dist/apps/cli/index.js");
/** See `vitest.config.ts`. */
const V8_FLAGS = process.execArgv.filter((flag) => flag === "--liftoff-only");

/**
 * Runs the built `oxherd` command. `settings` are variables without their prefix, and `cleanUp` is the hook that kills
 * the process if it is still running.
 */
export function oxherd(args, { cwd, settings = {}, cleanUp, stdout = "pipe", cli = CLI }) {
  const variables = Object.entries(settings).map(([name, value]) => [`OXHERD_${name}`, `${value}`]);
  const child = spawn(process.execPath, [...V8_FLAGS, cli, ...args], {
    cwd,
    stdio: ["pipe", stdout, "pipe"],
    env: { ...process.env, ...Object.fromEntries(variables) },
  });
  const lines = [];
  for (const input of [child.stdout, child.stderr].filter(Boolean))
    createInterface({ input }).on("line", (line) => lines.push(line));
  const exited = once(child, "close").then(([code]) => code);
  const output = () => lines.join("\n");
  cleanUp?.(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  return {
    child,
    lines,
    output,
    exited,
    /** Waits for output that matches, and gives the match. */
    printed: (pattern) =>
      until(
        () => pattern.exec(output()),
        () => `${pattern} in:\n${output()}`,
        60_000,
      ),
  };
}
