import { performance } from "node:perf_hooks";

export type Cancel = () => void;

export interface Clock {
  /** Milliseconds on a scale that never jumps. Only differences mean anything. */
  now(): number;
  /** Milliseconds since the epoch, as this machine believes. */
  wall(): number;
  after(ms: number, callback: () => void): Cancel;
}

// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => performance.now(),
  wall: () => Date.now(),
  after(ms, callback) {
    let timer: NodeJS.Timeout;
    const wait = (left: number) => {
      timer =
        left > LONGEST_TIMER_MS
          ? setTimeout(wait, LONGEST_TIMER_MS, left - LONGEST_TIMER_MS)
          : setTimeout(callback, Math.max(1, Math.ceil(left)));
    };
    wait(ms);
    return () => clearTimeout(timer);
  },
};

/** Calls back every `ms` until cancelled. */
export function every(clock: Clock, ms: number, callback: () => void): Cancel {
  const tick = () => {
    cancel = clock.after(ms, tick);
    callback();
  };
  let cancel = clock.after(ms, tick);
  return () => cancel();
}

/** Whether `work` ended, well or badly, within `ms`. */
export function endsWithin(clock: Clock, ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const cancel = clock.after(ms, () => resolve(false));
    const ended = () => {
      cancel();
      resolve(true);
    };
    work.then(ended, ended);
  });
}
