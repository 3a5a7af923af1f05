import type { IncomingMessage } from "node:http";
import type { AccountId } from "#chat";

export const BEAT_MS = 500;

/** What was read from a socket before it was handed over. */
export interface Arrival extends Pick<IncomingMessage, "method" | "url" | "headers"> {
  /** The bytes that came with the request's head, in base64. */
  readonly rest: string;
}

export type Verdict = { readonly shard: string } | "full";

export type ToMember =
  /** For the hub. Not through its admin API, where a fleet that dials at once would wait for a thousand requests. */
  | { readonly type: "place"; readonly id: number; readonly account: AccountId | undefined }
  | { readonly type: "stop" }
  /** Comes with the socket. After `expiresAt`, by the wall clock, the door has given it up. */
  | { readonly type: "socket"; readonly id: number; readonly expiresAt: number; readonly arrival: Arrival };

export type ToSupervisor =
  | { readonly type: "beat" }
  | { readonly type: "ready"; readonly adminPort: number | undefined }
  | { readonly type: "failed"; readonly why: string }
  | { readonly type: "stopping" }
  | { readonly type: "placed"; readonly id: number; readonly verdict: Verdict }
  | { readonly type: "taken"; readonly id: number };
