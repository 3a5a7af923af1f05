import { expect, test } from "vitest";
import { loadOf, nextPressure, nextRestraint, UNRESTRAINED } from "./pressure.ts";

test.each([
  { size: 10, inUse: 0, waitedMs: 0, load: 0 },
  { size: 10, inUse: 8, waitedMs: 0, load: 0.8 },
  { size: 10, inUse: 10, waitedMs: 5, load: 1 },
  { size: 1, inUse: 1, waitedMs: 0, load: 0 },
  { size: 1, inUse: 1, waitedMs: 125, load: 0.5 },
  { size: 1, inUse: 1, waitedMs: 9000, load: 1 },
])("$inUse of $size in use and $waitedMs ms of waiting is a load of $load", ({ load, ...sample }) => {
  expect(loadOf(sample)).toBe(load);
});

test.each([
  { from: [false, 1], pressure: 0.59, to: [false, 1] },
  { from: [false, 1], pressure: 0.6, to: [true, 1] },
  { from: [true, 1], pressure: 0.74, to: [true, 1] },
  { from: [true, 1], pressure: 0.75, to: [true, 7 / 8] },
  { from: [true, 1], pressure: 0.9, to: [true, 4 / 8] },
  { from: [false, 1], pressure: 1, to: [true, 2 / 8] },
  { from: [true, 2 / 8], pressure: 0.84, to: [true, 2 / 8] },
  { from: [true, 2 / 8], pressure: 0.72, to: [true, 5 / 8] },
  { from: [true, 7 / 8], pressure: 0.61, to: [true, 7 / 8] },
  { from: [true, 7 / 8], pressure: 0.59, to: [true, 1] },
  { from: [true, 1], pressure: 0.46, to: [true, 1] },
  { from: [true, 1], pressure: 0.44, to: [false, 1] },
])("at $pressure, $from becomes $to", ({ from: [pausesOptional, storageLaneShare], pressure, to }) => {
  expect(Object.values(nextRestraint({ pausesOptional, storageLaneShare }, pressure))).toEqual(to);
});

test.each([
  { others: 0, width: 7 },
  { others: 1, width: 7 },
  { others: 2, width: 6 },
  { others: 4, width: 5 },
  { others: 10, width: 2 },
])("a full lane of 8 settles at $width when other work holds $others of 10", ({ others, width }) => {
  let pressure = 0;
  let restraint = UNRESTRAINED;
  const widths = Array.from({ length: 300 }, () => {
    const inUse = Math.min(10, 8 * restraint.storageLaneShare + others);
    pressure = nextPressure(pressure, loadOf({ size: 10, inUse, waitedMs: 0 }));
    restraint = nextRestraint(restraint, pressure);
    return 8 * restraint.storageLaneShare;
  });
  expect(widths).toEqual(widths.toSorted().reverse());
  expect(widths.at(-1)).toBe(width);
});
