import type { AccountId, Action } from "#chat";
import type { Instruments, Tally } from "#telemetry";
import type { RelaySettings } from "./settings.ts";

/** One process of an app. */
export interface Replica {
  readonly url: string;
  readonly token: string | undefined;
  /** The name of its upstream. */
  readonly upstream: string;
  readonly events: Tally;
  readonly actions: Tally;
  admits(account: AccountId): boolean;
  /** Logs once a minute, since every account meets the same trouble at every dial. */
  warn(account: AccountId, trouble: string): void;
}

/** What all connections to apps share. */
export interface Context extends Instruments {
  readonly settings: RelaySettings & { readonly onebotMaxFrameMib: number };
  /** By exactly this account, and through its send queue if people would see it. */
  perform(account: AccountId, action: Action<"raw">): Promise<unknown>;
}
