interface PoolSample {
  readonly size: number;
  readonly inUse: number;
  /** How long the first in line has waited. */
  readonly waitedMs: number;
}

/** What the rest of the process gives up to relieve the pool. */
export interface Restraint {
  readonly pausesOptional: boolean;
  readonly storageLaneShare: number;
}

export const UNRESTRAINED: Restraint = { pausesOptional: false, storageLaneShare: 1 };
export const SAMPLE_EVERY_MS = 100;

const FULL_WAIT_MS = 250;
const SAMPLE_WEIGHT = 0.15;
const NEGLIGIBLE = 0.01;
const PAUSE_OPTIONAL_FROM = 0.6;

/** Steps of an eighth, which is one slot of the default lane. */
const LANE_SHARES = [
  { from: 0.98, share: 2 / 8 },
  { from: 0.95, share: 3 / 8 },
  { from: 0.9, share: 4 / 8 },
  { from: 0.85, share: 5 / 8 },
  { from: 0.8, share: 6 / 8 },
  { from: 0.75, share: 7 / 8 },
];

/** More than one step frees of the default pool (10%), so that a step does not undo itself. */
const RECOVERY_MARGIN = 0.15;

export function loadOf({ size, inUse, waitedMs }: PoolSample): number {
  const waiting = Math.min(1, waitedMs / FULL_WAIT_MS);
  // A pool of one is full whenever it is used at all.
  return size === 1 ? waiting : Math.max(waiting, Math.min(1, inUse / size));
}

export function nextPressure(pressure: number, load: number): number {
  const next = pressure + (load - pressure) * SAMPLE_WEIGHT;
  return load === 0 && next < NEGLIGIBLE ? 0 : next;
}

/** Tightens at each threshold, and loosens only once pressure is well below it. */
export function nextRestraint(current: Restraint, pressure: number): Restraint {
  const due = restraintAt(pressure);
  const kept = restraintAt(pressure + RECOVERY_MARGIN);
  return {
    pausesOptional: due.pausesOptional || (current.pausesOptional && kept.pausesOptional),
    storageLaneShare: Math.min(due.storageLaneShare, Math.max(current.storageLaneShare, kept.storageLaneShare)),
  };
}

function restraintAt(pressure: number): Restraint {
  return {
    pausesOptional: pressure >= PAUSE_OPTIONAL_FROM,
    storageLaneShare: LANE_SHARES.find(({ from }) => pressure >= from)?.share ?? 1,
  };
}
