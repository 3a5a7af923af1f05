import type { Accounts } from "#accounts";
import type { ChatEvent } from "#chat";
import type { Tally, TracedInstruments } from "#telemetry";
import type { CheckQueue } from "./check-queue.ts";
import type { Downloads } from "./downloads.ts";
import type { Groups } from "./groups.ts";
import type { OneBotSettings } from "./settings.ts";

/** Where the adapter reports what it hears. */
export interface OneBotPorts {
  readonly accounts: Accounts;
  /** `receivedAt` is the clock's `now()` when the frame was read. */
  onEvent(event: ChatEvent, receivedAt: number): void;
}

/** What the accounts of one server share. */
export interface Context extends TracedInstruments, OneBotPorts {
  readonly settings: OneBotSettings;
  /** Every open socket, whoever dialled it. */
  readonly connections: Set<{ sweep(): void; leave(): Promise<unknown> }>;
  readonly checks: CheckQueue;
  readonly downloads: Downloads;
  readonly frames: Tally;
  readonly copies: Tally;
  /** For a dialled socket: whether another worker may have taken its client over, and so hear its events too. */
  readonly hasLapsed?: () => boolean;
  /** Logs each kind of trouble once a minute, since clients repeat theirs with every redial or frame. */
  warn(kind: string, fields: object, message: string): void;
  /** The groups of any fleet account, connected or not. */
  groupsOf(account: number): Groups;
}
