const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Milliseconds, or a number with a unit: `"250ms"`, `"3s"`, `"5m"`, `"2h"`, `"1d"`. */
export type Duration = number | `${number}${keyof typeof UNIT_MS}`;

export function toMs(duration: Duration): number {
  const [, amount, unit = "ms"] = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)?$/.exec(String(duration)) ?? [];
  const ms = Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  if (!Number.isFinite(ms)) {
    throw new RangeError(`"${duration}" is not a duration. Give milliseconds, or text such as "250ms", "3s" or "5m".`);
  }
  return ms;
}
