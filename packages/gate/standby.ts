import type { Channel, Coordination, EventClaims, PeerId, Peers } from "#coordination";
import type { Instruments, Tally } from "#telemetry";
import { type Cancel, type Clock, every } from "#time";
import { BATCHES, type Batch, type Forward, RECEIPTS } from "./forwarding.ts";

const MAX_STANDBY_COPIES = 32_768;
const MAX_BATCH_COPIES = 256;
/** A batch or its receipt can be lost while both ends stay up. */
const RESEND_MS = 3000;

interface Parcel {
  /** None for copies that were received while the link was down. */
  readonly to: PeerId | undefined;
  readonly era: string;
  readonly madeAt: number;
  readonly forwards: Forward[];
}

/** Sends copies to their holders, and keeps each until its holder is done with it. */
export class Standby {
  readonly #peers: Peers;
  readonly #events: EventClaims;
  readonly #clock: Clock;
  readonly #batches: Channel<Batch>;
  readonly #route: (forward: Forward) => void;
  /** Oldest first. */
  readonly #parcels = new Map<number, Parcel>();
  readonly #filling = new Map<PeerId | undefined, { readonly id: number; readonly parcel: Parcel }>();
  readonly #forwarded: Tally;
  readonly #replayed: Tally;
  readonly #overflowed: Tally;
  #size = 0;
  #lastId = 0;
  #cancelFlush: Cancel | undefined;
  #stopResending: Cancel | undefined;
  #onEmpty: (() => void) | undefined;

  /** `route` is given back each copy that needs a holder again. */
  constructor(
    { peers, calls, events }: Coordination,
    route: (forward: Forward) => void,
    { clock, metrics }: Instruments,
  ) {
    this.#peers = peers;
    this.#events = events;
    this.#clock = clock;
    this.#route = route;
    this.#batches = calls.channel(BATCHES);
    this.#forwarded = metrics.counter("forwards_total", "Copies sent to another worker");
    this.#replayed = metrics.counter("replays_total", "Copies routed again, as their holder did not confirm them");
    this.#overflowed = metrics.dropped("standby_full");
    metrics.gauge("standby_copies", "Copies kept until their holder confirms them", () => this.#size);
    calls.channel<number[]>(RECEIPTS).listen((ids) => {
      for (const id of ids) this.#remove(id);
    });
    peers.onChange((change) => {
      if (change.type === "gone") this.#replay(({ to }) => to === change.worker);
      else if (change.type === "link") this.#replay(() => true);
    });
  }

  /** With no holder, the copy waits for the link. */
  add(to: PeerId | undefined, forward: Forward): void {
    let open = this.#filling.get(to);
    if (!open) {
      open = {
        id: ++this.#lastId,
        parcel: { to, era: this.#events.era().id, madeAt: this.#clock.now(), forwards: [] },
      };
      this.#filling.set(to, open);
      this.#parcels.set(open.id, open.parcel);
      this.#cancelFlush ??= this.#clock.after(0, () => this.#flush());
      this.#stopResending ??= every(this.#clock, RESEND_MS / 3, () => this.#resend());
    }
    this.#size++;
    if (open.parcel.forwards.push(forward) >= MAX_BATCH_COPIES) this.#send(to);
    for (const id of this.#size > MAX_STANDBY_COPIES ? this.#parcels.keys() : []) {
      this.#overflowed.add(this.#remove(id));
      break;
    }
  }

  /** Resolves when every copy has been confirmed. */
  emptied(): Promise<void> {
    return new Promise((resolve) => {
      this.#onEmpty = resolve;
      if (this.#size === 0) resolve();
    });
  }

  close(): void {
    this.#cancelFlush?.();
    this.#stopResending?.();
  }

  #flush(): void {
    this.#cancelFlush = undefined;
    for (const to of this.#filling.keys()) this.#send(to);
  }

  #send(to: PeerId | undefined): void {
    const open = this.#filling.get(to);
    this.#filling.delete(to);
    if (!open || to === undefined) return;
    const { forwards, era } = open.parcel;
    this.#forwarded.add(forwards.length);
    try {
      this.#batches.send(to, {
        id: open.id,
        era,
        clockOffset: this.#peers.clockOffset(to),
        forwards,
      });
    } catch {
      // Too large to send, however often it is tried.
      this.#overflowed.add(this.#remove(open.id));
    }
  }

  #resend(): void {
    const overdue = this.#clock.now() - RESEND_MS;
    this.#replay(({ madeAt }) => madeAt <= overdue);
    if (this.#size > 0) return;
    this.#stopResending?.();
    this.#stopResending = undefined;
  }

  #replay(wanted: (parcel: Parcel) => boolean): void {
    if (!this.#peers.connected) return;
    const chosen = [...this.#parcels].filter(([, parcel]) => wanted(parcel));
    const onEmpty = this.#onEmpty;
    this.#onEmpty = undefined;
    for (const [id] of chosen) this.#replayed.add(this.#remove(id));
    const forwards = chosen.flatMap(([, parcel]) => parcel.forwards).sort((a, b) => a.serial - b.serial);
    for (const forward of forwards) this.#route(forward);
    this.#onEmpty = onEmpty;
    if (this.#size === 0) onEmpty?.();
  }

  /** Gives the number of copies removed. */
  #remove(id: number): number {
    const parcel = this.#parcels.get(id);
    if (!parcel) return 0;
    this.#parcels.delete(id);
    if (this.#filling.get(parcel.to)?.id === id) this.#filling.delete(parcel.to);
    this.#size -= parcel.forwards.length;
    if (this.#size === 0) this.#onEmpty?.();
    return parcel.forwards.length;
  }
}
