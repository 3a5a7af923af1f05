import Denque from "denque";
import { LRUCache } from "lru-cache";
import type { ChatEvent } from "#chat";
import type { Channel, Coordination, PeerId } from "#coordination";
import type { Instruments } from "#telemetry";
import type { Cancel, Clock } from "#time";
import { BATCHES, type Batch, RECEIPTS } from "./forwarding.ts";

const RECEIPT_EVERY_MS = 20;
const MAX_UNCONFIRMED_BATCHES = 65_536;

interface Destination {
  hear(copy: ChatEvent, receivedAt: number): void;
  /** Everything that was received before this moment has been claimed, or needs no claim. */
  settledBefore(): number;
}

/** Takes in other workers' copies, and confirms each batch once this worker's death could no longer lose it. */
export class Intake {
  readonly #gate: Destination;
  readonly #clock: Clock;
  readonly #receipts: Channel<number[]>;
  readonly #unconfirmed = new Denque<{ from: PeerId; id: number; arrivedAt: number }>([], {
    capacity: MAX_UNCONFIRMED_BATCHES,
  });
  /** The gate knows a resent message by its id. Other events have none, and would count as happening again. */
  readonly #taken = new LRUCache<string, true>({ maxSize: 16_384, sizeCalculation: () => 1 });
  readonly #stopListening: Cancel;
  #cancelConfirm: Cancel | undefined;

  constructor({ calls, events }: Coordination, gate: Destination, { clock }: Instruments) {
    this.#gate = gate;
    this.#clock = clock;
    this.#receipts = calls.channel(RECEIPTS);
    this.#stopListening = calls.channel<Batch>(BATCHES).listen((batch, from) => {
      // Only the sender can tell which of its copies predate a loss of the claims. It sends the rest again.
      if (batch.era === events.era().id) this.#take(batch, from);
    });
  }

  /** What comes from now on is not confirmed, so its sender gives it to the next holder. */
  refuse(): void {
    this.#stopListening();
  }

  close(): void {
    this.#confirm();
    this.#cancelConfirm?.();
  }

  #take({ id, clockOffset, forwards }: Batch, from: PeerId): void {
    const arrivedAt = this.#clock.now();
    for (const { copy, serial, receivedAt } of forwards) {
      if (copy.kind !== "message") {
        if (this.#taken.has(`${from} ${serial}`)) continue;
        this.#taken.set(`${from} ${serial}`, true);
      }
      this.#gate.hear(copy, Math.min(arrivedAt, receivedAt + clockOffset));
    }
    this.#unconfirmed.push({ from, id, arrivedAt });
    this.#cancelConfirm ??= this.#clock.after(RECEIPT_EVERY_MS, () => this.#confirm());
  }

  #confirm(): void {
    const settledBefore = this.#gate.settledBefore();
    const receipts = new Map<PeerId, number[]>();
    for (let first = this.#unconfirmed.peekFront(); first && first.arrivedAt < settledBefore; ) {
      const ids = receipts.get(first.from) ?? [];
      ids.push(first.id);
      receipts.set(first.from, ids);
      this.#unconfirmed.shift();
      first = this.#unconfirmed.peekFront();
    }
    for (const [to, ids] of receipts) this.#receipts.send(to, ids);
    this.#cancelConfirm?.();
    const more = !this.#unconfirmed.isEmpty();
    this.#cancelConfirm = more ? this.#clock.after(RECEIPT_EVERY_MS, () => this.#confirm()) : undefined;
  }
}
