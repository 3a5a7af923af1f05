import type { Socket } from "node:net";
import Denque from "denque";
import type { Instruments } from "#telemetry";
import type { Cancel } from "#time";
import type { Arrival, ToMember } from "../messages.ts";

const ACKNOWLEDGE_MS = 1000;

/** A socket that is `returned` was never sent. One that is `lost` was sent, not acknowledged, and destroyed. */
type Outcome = "taken" | "returned" | "lost";

interface Handover {
  readonly socket: Socket;
  readonly arrival: Arrival;
  readonly settle: (outcome: Outcome) => void;
}

/**
 * The sockets on their way to one worker. Node sends one at a time and queues the rest out of reach, so they wait here
 * instead, from where they can still go to another worker. The door's limit on sockets bounds the queue.
 */
export class Handovers {
  readonly #send: (message: ToMember, socket: Socket) => void;
  readonly #instruments: Instruments;
  readonly #waiting = new Denque<Handover>();
  #sent: (Handover & { readonly cancelTimeout: Cancel }) | undefined;
  #id = 0;

  constructor(send: (message: ToMember, socket: Socket) => void, instruments: Instruments) {
    this.#send = send;
    this.#instruments = instruments;
  }

  hand(socket: Socket, arrival: Arrival): Promise<Outcome> {
    return new Promise((settle) => {
      this.#waiting.push({ socket, arrival, settle });
      if (!this.#sent) this.#sendNext();
    });
  }

  acknowledge(id: number): void {
    if (id !== this.#id) return;
    this.#finish("taken")?.destroy();
    this.#sendNext();
  }

  giveUp(): void {
    const socket = this.#finish("lost");
    if (socket) {
      this.#instruments.metrics.dropped("handover_unacknowledged").add();
      // The worker may hold a copy that keeps the connection open, so only a shutdown tells the client.
      socket.end(() => socket.destroy());
    }
    while (!this.#waiting.isEmpty()) this.#waiting.shift()?.settle("returned");
  }

  #sendNext(): void {
    const { clock } = this.#instruments;
    let next = this.#waiting.shift();
    for (; next?.socket.destroyed; next = this.#waiting.shift()) next.settle("returned");
    if (!next) return;
    const id = ++this.#id;
    // If it is the supervisor that stalled, the acknowledgement is waiting to be read.
    const timedOut = () => setImmediate(() => id === this.#id && this.giveUp());
    this.#sent = { ...next, cancelTimeout: clock.after(ACKNOWLEDGE_MS, timedOut) };
    this.#send({ type: "socket", id, expiresAt: clock.wall() + ACKNOWLEDGE_MS, arrival: next.arrival }, next.socket);
  }

  #finish(outcome: Outcome): Socket | undefined {
    const sent = this.#sent;
    this.#sent = undefined;
    sent?.cancelTimeout();
    sent?.settle(outcome);
    return sent?.socket;
  }
}
