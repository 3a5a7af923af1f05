import type { ChildProcess } from "node:child_process";
import { createInterface } from "node:readline";
import { endOf, type Running } from "../running.ts";

const LAST_LINES = 8;

/** A server on a loopback port that stays the same from one run to the next. */
export interface Server {
  readonly port: number;
  /** With its credentials. */
  readonly url: string;
  /** Whether it works again by itself when a full disk has room. */
  readonly outlastsFullDisk: boolean;
  launch(onLine?: (line: string) => void): Running;
}

/** Follows a server's log on its standard error, to know when it is ready and why it was not. */
export function follow(
  name: string,
  child: ChildProcess,
  readyLine: string,
  onLine?: (line: string) => void,
): Pick<Running, "child" | "ready" | "ended"> {
  const ended = endOf(child);
  const last: string[] = [];
  const ready = new Promise<void>((resolve, reject) => {
    if (child.stderr) {
      createInterface(child.stderr).on("line", (line) => {
        if (last.push(line) > LAST_LINES) last.shift();
        if (line.includes(readyLine)) resolve();
        onLine?.(line);
      });
      // Its own children may outlive it and hold the pipe open.
      child.on("exit", () => setImmediate(() => child.stderr?.destroy()));
    }
    void ended.then((how) => reject(new Error([`${name} ${how} before it was ready.`, ...last].join("\n  "))));
  });
  return { child, ready, ended };
}
