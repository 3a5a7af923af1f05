import type { Accounts } from "#accounts";
import { type Coordination, LONGEST_CLAIM_MS, rendezvous } from "#coordination";
import type { Dial, OneBotServer } from "#onebot";
import type { Instruments } from "#telemetry";
import { type Cancel, every } from "#time";
import { hubCalls } from "./hub-calls.ts";

const TICK_MS = 250;
/** A leading hub speaks twice a second. */
const HUB_SILENCE_MS = 3000;
/** After this long a silence, the other workers may have taken this one for dead. */
const STALL_MS = 2000;

interface Ports {
  readonly shard: string;
  readonly accounts: Accounts;
  readonly coordination: Coordination;
  readonly onebot: Pick<OneBotServer, "dial" | "sockets">;
}

const claimOf = ({ name }: Dial) => `dial/${name}`;

/**
 * This worker's share of the clients to dial. The hub steers, and a claim keeps each to one live worker: a client
 * gives every socket every event, so two would answer its private chats twice.
 */
export class Dials {
  readonly #dials: readonly Dial[];
  readonly #ports: Ports;
  readonly #instruments: Instruments;
  readonly #running = new Map<Dial, Cancel>();
  readonly #claiming = new Set<Dial>();
  readonly #stops: Cancel[];
  #placed = new Map<string, string>();
  #placedAt: number;
  #tickedAt: number;
  #open = true;

  constructor(dials: readonly Dial[], ports: Ports, instruments: Instruments) {
    const { clock } = instruments;
    this.#dials = dials;
    this.#ports = ports;
    this.#instruments = instruments;
    this.#placedAt = this.#tickedAt = clock.now();
    const follow = (placed: [string, string][]) => {
      this.#placed = new Map(placed);
      this.#placedAt = clock.now();
    };
    this.#stops = [hubCalls(ports.coordination.calls).dials.listen(follow)];
    if (dials.length > 0) this.#stops.push(every(clock, TICK_MS, () => this.#tick()));
  }

  /** Takes on no more. Those that it has go on until the adapter closes, so that their last sends leave. */
  stopTaking(): void {
    this.#open = false;
  }

  close(): void {
    for (const stop of this.#stops) stop();
  }

  #tick(): void {
    const { accounts, coordination, onebot } = this.#ports;
    const { claims, peers } = coordination;
    if (this.#mayBeReplaced()) for (const dial of this.#running.keys()) this.#hangUp(dial);
    this.#tickedAt = this.#instruments.clock.now();
    if (!peers.connected) return;

    const online = onebot.sockets().filter((socket) => socket.accounts.some((account) => accounts.isOnline(account)));
    const working = new Set(online.map(({ dial }) => dial));
    for (const dial of this.#dials) {
      if (this.#claiming.has(dial)) continue;
      const holder = claims.holderOf(claimOf(dial));
      if (holder !== undefined && holder !== peers.self && peers.isLive(holder)) this.#hangUp(dial);
      // A connection that works stays wherever it is. A move closes it first, once its sends have left.
      else if (!working.has(dial.name) && !this.#isPlacedHere(dial)) {
        this.#hangUp(dial);
        if (holder === peers.self) this.#withClaim(dial, claims.release(claimOf(dial), holder));
      } else if (holder !== peers.self || !this.#running.has(dial)) this.#withClaim(dial, this.#take(dial, holder));
    }
  }

  #mayBeReplaced(): boolean {
    const { peers } = this.#ports.coordination;
    const isUnheard = !peers.connected || this.#instruments.clock.now() - this.#tickedAt > STALL_MS;
    return isUnheard && peers.workers().length > 1;
  }

  #isPlacedHere({ name }: Dial): boolean {
    const { peers } = this.#ports.coordination;
    if (!this.#open) return false;
    if (this.#tickedAt - this.#placedAt < HUB_SILENCE_MS) return this.#placed.get(name) === this.#ports.shard;
    const staying = peers.workers().filter((worker) => !peers.isDraining(worker));
    return rendezvous(name, staying) === peers.self;
  }

  /** `holder` is this worker, a dead one or none. What is known here may be stale, so the server is always asked. */
  async #take(dial: Dial, holder: string | undefined): Promise<void> {
    const { coordination, onebot } = this.#ports;
    const { claims, peers } = coordination;
    if (holder !== undefined) await claims.release(claimOf(dial), holder);
    const won = await claims.take(claimOf(dial), peers.self, LONGEST_CLAIM_MS);
    if (!won || !this.#open || this.#running.has(dial)) return;
    const stop: Cancel = onebot.dial(dial, () => this.#running.get(dial) !== stop || this.#mayBeReplaced());
    this.#running.set(dial, stop);
  }

  /** One change of a claim at a time. If NATS fails it, the next tick tries again. */
  #withClaim(dial: Dial, change: Promise<unknown>): void {
    this.#claiming.add(dial);
    void Promise.allSettled([change]).then(() => this.#claiming.delete(dial));
  }

  #hangUp(dial: Dial): void {
    this.#running.get(dial)?.();
    this.#running.delete(dial);
  }
}
