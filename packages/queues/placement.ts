import { createHash } from "node:crypto";

/** The leases that a process would take: for each, whether it is the preferred place. */
export type Wishes = Readonly<Record<string, boolean>>;

/** Who should hold a lease. Every process works out the same, and one that comes or goes moves only its own share. */
export function rightfulOwner(name: string, owners: ReadonlyMap<number, Wishes>): number | undefined {
  let best: number | undefined;
  let highest = "";
  for (const [owner, wishes] of owners) {
    if (!Object.hasOwn(wishes, name)) continue;
    const score = Number(wishes[name]) + createHash("sha256").update(`${owner} ${name}`).digest("hex");
    if (score > highest) [best, highest] = [owner, score];
  }
  return best;
}
