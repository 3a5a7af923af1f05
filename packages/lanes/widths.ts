import type { LaneSettings } from "./settings.ts";
import type { Lane } from "./task.ts";

export interface Capacity {
  /** Accounts online in this process. */
  readonly accounts: number;
  readonly poolSize: number;
  /** From 0 to 1: how much of the storage lane the pool can bear now. */
  readonly storageShare: number;
}

const clamp = (value: number, least: number, most: number) => Math.min(most, Math.max(least, value));

export function widthsFor(
  settings: LaneSettings,
  { accounts, poolSize, storageShare }: Capacity,
): Record<Lane, number> {
  if (!settings.dispatchLanesEnabled) return { command: Infinity, chat: Infinity, storage: Infinity, remote: Infinity };
  const storage = settings.laneStorage ?? clamp(poolSize, 1, 8);
  return {
    command: settings.laneCommand ?? clamp(2 * accounts, 16, 64),
    chat: settings.laneChat ?? clamp(accounts, 32, 48),
    storage: clamp(Math.floor(storage * storageShare), 1, storage),
    remote: settings.laneRemote ?? clamp(accounts, 4, 16),
  };
}

export function selectedLimitFor(settings: LaneSettings, accounts: number): number {
  return settings.matcherDispatchOverloadThreshold ?? clamp(accounts, 24, 48);
}
