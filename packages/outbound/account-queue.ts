import { FairQueue, Pacer } from "#lanes";
import { type Clock, Deferred } from "#time";
import type { Send } from "./send.ts";
import type { OutboundSettings } from "./settings.ts";

export type ShedReason = "send_queue_full" | "send_gesture_shed" | "send_expired" | "send_shutdown";

export interface QueueOwner {
  /** As a pacer's `start`. */
  start(send: Send, queue: AccountQueue): boolean;
  shed(send: Send, reason: ShedReason): void;
  onNearlyFull(): void;
}

const NEARLY_FULL = 0.85;
const MAX_WAITING_FOR_ROOM = 1024;

/**
 * One account's sends, within the queue's depth. A message that waits for room is in the pacer already: so it keeps
 * its place in its chat, and a quiet chat gets its turn while another's backlog takes all the room.
 */
export class AccountQueue {
  readonly #settings: OutboundSettings;
  readonly #clock: Clock;
  readonly #owner: QueueOwner;
  readonly #pacer: Pacer<Send>;
  readonly #outside = new FairQueue<Send>();
  #depth = 0;

  constructor(settings: OutboundSettings, clock: Clock, owner: QueueOwner, onIdle: () => void) {
    this.#settings = settings;
    this.#clock = clock;
    this.#owner = owner;
    this.#pacer = new Pacer(clock, {
      intervalMs: settings.sendQueueEnabled ? settings.sendQueueMinIntervalMs : 0,
      width: settings.sendQueueEnabled ? settings.sendQueueWorkers : Infinity,
      start: (send) => this.#start(send),
      onIdle,
    });
  }

  /** Sends that have room and have not started. */
  get depth(): number {
    return this.#depth;
  }

  add(send: Send): void {
    const maxDepth = this.#settings.sendQueueMaxDepth;
    if (send.as === "gesture" && this.#depth >= maxDepth / 2) {
      send.queued = new Deferred();
      this.#owner.shed(send, "send_gesture_shed");
      return;
    }
    if (this.#depth < maxDepth) this.#depth++;
    else this.#waitForRoom(send);
    this.#pacer.push(send);

    if (this.#depth >= maxDepth * NEARLY_FULL) this.#owner.onNearlyFull();
    const excess = this.#outside.size > MAX_WAITING_FOR_ROOM && this.#outside.longest().at(-1);
    if (excess) this.#turnAway(excess);
  }

  finish(send: Send): void {
    this.#pacer.finish(send);
  }

  close(): void {
    for (const send of this.#pacer.clear()) {
      if (!this.#stopWaiting(send)) this.#depth--;
      this.#owner.shed(send, "send_shutdown");
    }
  }

  #start(send: Send): boolean {
    if (this.#stopWaiting(send)) send.queued?.resolve();
    else this.#passRoomOn();
    if (this.#clock.now() - send.submittedAt <= this.#settings.sendQueueMaxWaitSec * 1000) {
      return this.#owner.start(send, this);
    }
    this.#owner.shed(send, "send_expired");
    return false;
  }

  #passRoomOn(): void {
    const next = this.#outside.take();
    if (next) {
      this.#stopWaiting(next);
      next.queued?.resolve();
    } else {
      this.#depth--;
    }
  }

  #waitForRoom(send: Send): void {
    send.queued = new Deferred();
    send.cancelWait = this.#clock.after(this.#settings.sendQueueEnqueueTimeoutSec * 1000, () => this.#turnAway(send));
    this.#outside.push(send.line, send);
  }

  /** Whether it was waiting for room. */
  #stopWaiting(send: Send): boolean {
    if (!send.cancelWait) return false;
    send.cancelWait();
    send.cancelWait = undefined;
    this.#outside.remove(send.line, send);
    return true;
  }

  #turnAway(send: Send): void {
    this.#stopWaiting(send);
    this.#pacer.remove(send);
    this.#owner.shed(send, "send_queue_full");
  }
}
