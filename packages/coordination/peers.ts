import { CodedError } from "#errors";
import type { Cancel } from "#time";

/** One run of one process. A restart gives a new id. */
export type PeerId = string;

export type PeerChange =
  /** A worker is heard for the first time or again, has fallen silent or left, or starts or stops draining. */
  | { readonly type: "joined" | "gone" | "draining"; readonly worker: PeerId }
  /** This process has lost or regained its own link to the others. */
  | { readonly type: "link" };

/** Which workers are there. Processes can disagree about that for a while, so nothing may rest on it for safety. */
export interface Peers {
  readonly self: PeerId;
  /** While false, what is known of the others is as it was when the link was lost. */
  readonly connected: boolean;
  /** The live workers, including this process if it is one. */
  workers(): PeerId[];
  isLive(worker: PeerId): boolean;
  /** A draining worker should be given no new work. */
  isDraining(worker: PeerId): boolean;
  /** Add it to a moment on this process's clock for that moment, or slightly before, on the worker's. */
  clockOffset(worker: PeerId): number;
  onChange(listener: (change: PeerChange) => void): Cancel;
}

/** Plain data between processes. What one sends to another arrives in order, and at most once. */
export interface Channel<Body> {
  send(to: PeerId, body: Body): void;
  /** To every other process. */
  broadcast(body: Body): void;
  listen(listener: (body: Body, from: PeerId) => void): Cancel;
}

export interface Procedure<Request, Result> {
  /** Rejects with a `CallError`, or with the message and `code` of what the handler threw. */
  call(to: PeerId, request: Request, options: { timeoutMs: number; onProgress?: () => void }): Promise<Result>;
  serve(handler: (request: Request, progress: () => void) => Result | Promise<Result>): Cancel;
}

export interface Calls {
  channel<Body>(name: string): Channel<Body>;
  procedure<Request, Result>(name: string): Procedure<Request, Result>;
}

/** With `unreachable` and `too_large` nothing was sent. With `unanswered` the call may have been carried out. */
export class CallError extends CodedError<"unreachable" | "too_large" | "unanswered"> {
  override readonly name = "CallError";
}
