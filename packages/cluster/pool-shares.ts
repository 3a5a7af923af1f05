import type { Holding } from "#storage";

/** The pool that every hub and worker has, whatever the others want. */
export const MINIMUM = 1;
/** What even an idle worker asks for: the queues keep one connection, and cannot start without a second. */
const LEAST_WANTED = 2;
/** Each process's connection for the roster. The queues cannot share it, as theirs must end when a process freezes. */
const ROSTER = 1;
/** Always left free, since a newcomer must connect to learn whether there is room. */
const DOOR = 1;

interface Demand {
  readonly id: string;
  /** What it would use now. */
  readonly wanted: number;
  /** The size of its pool at most. */
  readonly most: number;
}

const sum = (numbers: readonly number[]) => numbers.reduce((total, number) => total + number, 0);

/** The most connections that a process can have without asking anyone. */
const heldBy = ({ role, declared, open }: Holding) => Math.max(declared, open) + (role ? ROSTER : 0);

export const connectionsOf = (holdings: readonly Holding[]) =>
  sum(holdings.map(({ role, open }) => open + (role ? ROSTER : 0)));

export const defaultBudget = (maxConnections: number) => Math.floor(maxConnections * 0.6);

/** The least budget for these processes. A hub's place is kept while it is away. */
export function budgetNeeded(holdings: readonly Holding[]): number {
  const count = (wanted: Holding["role"]) => holdings.filter(({ role }) => role === wanted).length;
  return (count("worker") + Math.max(1, count("hub"))) * (MINIMUM + ROSTER) + DOOR;
}

/** The largest pool that fits beside what the others hold. */
export function roomFor(id: string, budget: number, holdings: readonly Holding[]): number {
  return budget - DOOR - ROSTER - sum(holdings.filter((holding) => holding.id !== id).map(heldBy));
}

/**
 * The connections that the pools of `borrowers` can have together. Any other process keeps what it holds, for it may
 * be frozen, and each of `expected` has its minimum set aside even before it connects.
 */
export function lendable(
  budget: number,
  holdings: readonly Holding[],
  borrowers: readonly string[],
  expected: readonly string[],
): number {
  const kept = new Map(holdings.map((holding) => [holding.id, heldBy(holding)]));
  for (const id of expected) kept.set(id, Math.max(kept.get(id) ?? 0, MINIMUM + ROSTER));
  for (const id of borrowers) kept.set(id, ROSTER);
  return budget - DOOR - sum([...kept.values()]);
}

/** Each gets the minimum. Then demand is met, the smallest share first, and what nobody wants is spread the same way. */
export function divide(connections: number, demands: readonly Demand[]): Map<string, number> {
  // A fixed order, so that an odd connection does not wander between equals.
  const shares = demands.map((demand) => ({ ...demand, size: MINIMUM })).sort((a, b) => (a.id < b.id ? -1 : 1));
  let left = connections - shares.length * MINIMUM;
  for (const limitOf of [({ wanted, most }: Demand) => Math.min(wanted, most), ({ most }: Demand) => most]) {
    for (let level = MINIMUM; left > 0 && shares.some((share) => limitOf(share) > level); level++) {
      for (const share of shares) {
        if (left === 0 || share.size !== level || limitOf(share) <= level) continue;
        share.size++;
        left--;
      }
    }
  }
  return new Map(shares.map(({ id, size }) => [id, size]));
}

/**
 * A pool shows little of its demand, as the storage lane is no wider than it, and narrower under pressure. So a worker
 * wants twice its peak, as if the lane were fully open. Demand rises at once and falls a step at a time.
 */
export function nextWanted(wanted: number, peak: number, laneShare: number, most: number): number {
  return Math.min(most, Math.max(LEAST_WANTED, wanted - 1, Math.ceil((2 * peak) / laneShare)));
}

/** From 0 to 1: how much of what can be lent is under pressure. */
export function fleetPressure(connections: number, pools: readonly { size: number; pressure: number }[]): number {
  return Math.min(1, sum(pools.map(({ size, pressure }) => size * pressure)) / Math.max(1, connections));
}
