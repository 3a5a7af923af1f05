import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { APART, endOf, type Running } from "./running.ts";

// Given as text, so that it is listening within milliseconds and needs no file that an upgrade could replace.
const SCRIPT = `
  process.title = "oxherd reaper";
  let doomed = "[]";
  require("node:readline").createInterface(process.stdin).on("line", (line) => (doomed = line)).on("close", () => {
    for (const [pid, signal] of JSON.parse(doomed)) try { process.kill(pid, signal); } catch {}
  });`;

/** A small process that kills the supervisor's children, frozen ones too, when the supervisor is gone. */
export class Reaper {
  readonly #watched = new Set<Running>();
  #input: Writable | undefined;

  launch(): Running {
    const child = spawn(process.execPath, ["--eval", SCRIPT], { ...APART, stdio: ["pipe", "ignore", "ignore"] });
    // A write fails only if it has died, and its successor is told everything again.
    this.#input = child.stdin.on("error", () => {});
    this.#tell();
    const askToStop = () => void child.stdin.end();
    return { child, ready: Promise.resolve(), ended: endOf(child), killSignal: "SIGKILL", askToStop };
  }

  watch<Run extends Running>(run: Run): Run {
    this.#watched.add(run);
    this.#tell();
    void run.ended.then(() => {
      this.#watched.delete(run);
      this.#tell();
    });
    return run;
  }

  #tell(): void {
    const doomed = Array.from(this.#watched, ({ child, killSignal }) => [child.pid, killSignal]);
    this.#input?.write(`${JSON.stringify(doomed)}\n`);
  }
}
