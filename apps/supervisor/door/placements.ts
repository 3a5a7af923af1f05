import type { AccountId } from "#chat";
import type { Cancel, Clock } from "#time";
import type { ToMember, Verdict } from "../messages.ts";

const SILENCE_MS = 400;
/** When a whole fleet dials, a hub that keeps answering is worth waiting for. But clients give up after two seconds. */
const LONGEST_MS = 1000;

/** The door's open questions to one run of the hub. The door's limit on sockets bounds them. */
export class Placements {
  readonly #send: (message: ToMember) => void;
  readonly #clock: Clock;
  readonly #open = new Map<number, (verdict: Verdict | undefined) => void>();
  #id = 0;
  #answeredAt = -Infinity;

  constructor(send: (message: ToMember) => void, clock: Clock) {
    this.#send = send;
    this.#clock = clock;
  }

  /** Where an account belongs, or with none, a OneBot 12 socket. Undefined if the hub does not say in time. */
  ask(account: AccountId | undefined): Promise<Verdict | undefined> {
    return new Promise((resolve) => {
      const [id, askedAt] = [++this.#id, this.#clock.now()];
      const settle = (verdict: Verdict | undefined) => {
        this.#open.delete(id);
        cancel();
        resolve(verdict);
      };
      const wait = () => {
        if (!this.#open.has(id)) return;
        const silentAt = Math.max(askedAt, this.#answeredAt) + SILENCE_MS;
        const left = Math.min(silentAt, askedAt + LONGEST_MS) - this.#clock.now();
        if (left > 0) cancel = later(left);
        else settle(undefined);
      };
      // If it is the supervisor that was busy, the answer is waiting to be read.
      const later = (ms: number): Cancel => this.#clock.after(ms, () => setImmediate(wait));
      let cancel = later(SILENCE_MS);
      this.#open.set(id, settle);
      this.#send({ type: "place", id, account });
    });
  }

  answer(id: number, verdict: Verdict): void {
    this.#answeredAt = this.#clock.now();
    this.#open.get(id)?.(verdict);
  }
}
