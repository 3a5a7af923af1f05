import { Cron } from "croner";
import { z } from "zod";
import { reasonOf } from "#errors";
import { type Duration, toMs } from "#time";

/** Moments that are the same in every process: multiples of a duration since the epoch, or those of a cron pattern. */
export type Times = { readonly every: Duration } | { readonly cron: string; readonly timeZone: string };

/** The first of its moments after this one, in milliseconds since the epoch. Infinity when there is no more. */
export type Timetable = (after: number) => number;

const SHORTEST_INTERVAL_MS = 1000;

export const timesFields = {
  every: z.union([z.number(), z.string()]).optional(),
  cron: z.string().optional(),
  timeZone: z.string().optional(),
};

/** For `transform`, on options that have `timesFields`. */
export function withTimetable<Options extends z.output<z.ZodObject<typeof timesFields>>>(
  options: Options,
  context: z.RefinementCtx,
): Options & { readonly next: Timetable } {
  try {
    return { ...options, next: timetableOf(options) };
  } catch (error) {
    context.addIssue(reasonOf(error));
    return z.NEVER;
  }
}

function timetableOf({ every, cron, timeZone }: z.output<z.ZodObject<typeof timesFields>>): Timetable {
  if (every !== undefined && cron === undefined && timeZone === undefined) {
    const ms = Math.round(toMs(every as Duration));
    if (ms < SHORTEST_INTERVAL_MS) throw new RangeError("`every` must be at least a second");
    return (after) => (Math.floor(after / ms) + 1) * ms;
  }
  // Not the machine's zone by default: two workers may be in different ones.
  if (every !== undefined || cron === undefined || timeZone === undefined) {
    throw new TypeError('Give either `every`, or `cron` and a `timeZone` such as "Asia/Shanghai" or "UTC"');
  }
  const pattern = new Cron(cron, { timezone: new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone });
  const next: Timetable = (after) => pattern.nextRun(new Date(after))?.getTime() ?? Infinity;
  if (next(0) === Infinity) throw new RangeError(`The cron pattern "${cron}" never comes true`);
  return next;
}
