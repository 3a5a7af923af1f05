import type { Move } from "#admin";
import type { AccountId, ChatId } from "#chat";
import { Layout } from "./layout.ts";

/** A shard that takes accounts. */
export interface OpenShard {
  readonly name: string;
  readonly capacity: number;
}

interface Newcomer {
  readonly account: AccountId;
  readonly groups: readonly ChatId[];
  readonly pin?: string | undefined;
  /** Where it was last. */
  readonly shard?: string | undefined;
}

export interface Situation {
  readonly open: readonly OpenShard[];
  readonly layout: Layout;
  pinOf(account: AccountId): string | undefined;
}

export const hasRoom = (layout: Layout, shard: OpenShard, account: AccountId): boolean =>
  layout.load(shard.name, account) < shard.capacity;

/** Its pin, else where it was, else the best: each only if there is room. */
export function place(newcomer: Newcomer, open: readonly OpenShard[], layout: Layout): string | undefined {
  const roomy = open.filter((shard) => hasRoom(layout, shard, newcomer.account));
  const wished = [newcomer.pin, newcomer.shard].find((wish) => roomy.some(({ name }) => name === wish));
  return wished ?? best(newcomer, roomy, layout);
}

/** The shard with room that leaves the fewest groups on one shard, and then is the least full. A tie moves nobody. */
function best({ account, groups }: Newcomer, open: readonly OpenShard[], layout: Layout): string | undefined {
  const crowding = layout.crowding(account, groups);
  const current = layout.seatOf(account)?.shard;
  const [first] = open
    .filter((shard) => hasRoom(layout, shard, account))
    .map(({ name, capacity }) => ({
      name,
      crowded: crowding.get(name) ?? 0,
      // The growth of load² / capacity. Every move lowers the sum of those or the crowding, so rebalancing ends.
      fullness: (2 * layout.load(name, account) + 1) / capacity,
      moves: Number(name !== current),
    }))
    .sort((a, b) => a.crowded - b.crowded || a.fullness - b.fullness || a.moves - b.moves);
  return first?.name;
}

/** The moves that empty a shard, or undefined if the others lack the room. */
export function planDrain(from: string, { open, layout: before, pinOf }: Situation): Move[] | undefined {
  const layout = new Layout(before.seats());
  const others = open.filter(({ name }) => name !== from);
  const moves: Move[] = [];
  for (const account of before.accountsOn(from)) {
    const groups = layout.seatOf(account)?.groups ?? [];
    const to = place({ account, groups, pin: pinOf(account) }, others, layout);
    if (to === undefined) return undefined;
    layout.set(account, { shard: to, groups });
    moves.push({ account, from, to, why: "drain" });
  }
  return moves;
}

/**
 * Moves between open shards that honour pins, spread groups and even the load. In this order, each has room.
 * A large fleet's plan takes long, so it awaits `breathe` between its steps, and works on the seats that it found first.
 */
export async function planRebalance(
  { open, layout: before, pinOf }: Situation,
  breathe: () => unknown = () => {},
): Promise<Move[]> {
  const layout = new Layout();
  const moves: Move[] = [];
  const everyone = open.flatMap(({ name }) => [...before.accountsOn(name)]);

  async function forEach<Item>(items: readonly Item[], step: (item: Item) => void): Promise<void> {
    for (const item of items) {
      step(item);
      await breathe();
    }
  }

  /** Moves the account to the best of `among`, unless that is where it is or its pin holds it. */
  function improve(account: AccountId, among: readonly OpenShard[], why: Move["why"]): boolean {
    const seat = layout.seatOf(account);
    if (!seat || seat.shard === pinOf(account)) return false;
    const to = best({ account, groups: seat.groups }, among, layout);
    if (to === undefined || to === seat.shard) return false;
    const crowding = layout.crowding(account, seat.groups);
    if (why === "spread" && (crowding.get(to) ?? 0) >= (crowding.get(seat.shard) ?? 0)) return false;
    layout.set(account, { ...seat, shard: to });
    moves.push({ account, from: seat.shard, to, why });
    return true;
  }

  function relieve({ name }: OpenShard, among: readonly OpenShard[]): boolean {
    for (const account of layout.accountsOn(name)) if (improve(account, among, "load")) return true;
    return false;
  }

  function returnToPin(account: AccountId): void {
    const pin = open.find(({ name }) => name === pinOf(account));
    if (!pin || layout.seatOf(account)?.shard === pin.name) return;
    const others = open.filter((shard) => shard !== pin);
    const pinnedThere = [...layout.accountsOn(pin.name)].filter((other) => pinOf(other) === pin.name);
    if (pinnedThere.length >= pin.capacity) return;
    while (!hasRoom(layout, pin, account) && relieve(pin, others));
    improve(account, [pin], "pin");
  }

  const fullness = ({ name, capacity }: OpenShard) => layout.accountsOn(name).size / capacity;
  /** Taking from the fullest first keeps the moves few. */
  async function relieveFullest(): Promise<boolean> {
    for (const shard of open.toSorted((a, b) => fullness(b) - fullness(a))) {
      await breathe();
      if (relieve(shard, open)) return true;
    }
    return false;
  }

  await forEach(before.seats(), ([account, seat]) => layout.set(account, seat));
  for (let planned = -1; planned < moves.length; ) {
    planned = moves.length;
    await forEach(everyone, returnToPin);
    await forEach(everyone, (account) => improve(account, open, "spread"));
    while (await relieveFullest());
  }
  return moves;
}
