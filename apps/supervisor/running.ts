import type { ChildProcess } from "node:child_process";

/** One run of a program. */
export interface Running {
  readonly child: ChildProcess;
  /** Rejects with the cause if it ends first. */
  readonly ready: Promise<void>;
  /** Says how it ended. */
  readonly ended: Promise<string>;
  /** The signal that ends it at once and leaves nothing in the way of its next run. */
  readonly killSignal: NodeJS.Signals;
  askToStop(): void;
}

/** In a process group of its own, so that Ctrl+C reaches only the supervisor, which stops its children in order. */
export const APART = { detached: true, windowsHide: true } as const;

export function endOf(child: ChildProcess): Promise<string> {
  return new Promise((resolve) => {
    child.on("error", ({ message }) => child.pid === undefined && resolve(`could not be run (${message})`));
    child.on("close", (code, signal) => resolve(signal ? `was ended by ${signal}` : `ended with code ${code}`));
  });
}
