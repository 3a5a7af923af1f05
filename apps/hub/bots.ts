import type { Assignment } from "./placer.ts";

type Seat = Pick<Assignment, "shard" | "pin">;

/**
 * The shard that should poll and send for each Telegram bot. A bot keeps the one that it has while the shards stay
 * even: to move it costs no deafness, since Telegram holds its updates meanwhile.
 */
export function placeBots<Bot>(bots: ReadonlyMap<Bot, Seat>, open: readonly string[]): Map<Bot, string> {
  const placed = new Map<Bot, string>();
  const loads = new Map(open.toSorted().map((shard) => [shard, 0]));
  const seat = (bot: Bot, shard: string | undefined, limit = Infinity) => {
    const load = shard === undefined ? undefined : loads.get(shard);
    if (shard === undefined || load === undefined || load >= limit || placed.has(bot)) return;
    placed.set(bot, shard);
    loads.set(shard, load + 1);
  };
  for (const [bot, { pin }] of bots) seat(bot, pin);
  for (const [bot, { shard }] of bots) seat(bot, shard, Math.ceil(bots.size / open.length));
  for (const bot of bots.keys()) {
    if (!placed.has(bot)) seat(bot, [...loads].sort((a, b) => a[1] - b[1])[0]?.[0]);
  }
  return placed;
}
