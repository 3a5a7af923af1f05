import type { Coordination, PeerId } from "#coordination";
import type { Instruments } from "#telemetry";
import { type Cancel, endsWithin, every } from "#time";

/** No plugin's name has a dollar sign, so no plugin's claim or state can be the hub's. */
export const HUB = "$hub";

const CLAIM = `${HUB}:leader`;
export const LEASE_MS = 3000;
const RENEW_MS = 500;

/** Picks the one hub that leads. Two may believe it for a moment, which can misplace an account and no more. */
export class Lease {
  readonly #cluster: Pick<Coordination, "peers" | "claims">;
  readonly #instruments: Instruments;
  readonly #duties: (() => Cancel)[] = [];
  #running: Cancel[] | undefined;
  #until = -Infinity;
  #bidding: Promise<void> | undefined;
  #stopBidding: Cancel | undefined;

  constructor(cluster: Pick<Coordination, "peers" | "claims">, instruments: Instruments) {
    this.#cluster = cluster;
    this.#instruments = instruments;
  }

  get leads(): boolean {
    return this.#running !== undefined && this.#instruments.clock.now() < this.#until;
  }

  get leader(): PeerId | undefined {
    const { peers, claims } = this.#cluster;
    if (this.leads) return peers.self;
    const holder = claims.holderOf(CLAIM);
    return holder !== undefined && holder !== peers.self && peers.isLive(holder) ? holder : undefined;
  }

  /** Starts the duty whenever this hub comes to lead, and cancels it when it no longer does. */
  whileLeading(duty: () => Cancel): void {
    this.#duties.push(duty);
  }

  async start(): Promise<void> {
    const tick = () => {
      this.#follow();
      this.#bidding ??= this.#bid().finally(() => {
        this.#bidding = undefined;
      });
      return this.#bidding;
    };
    this.#stopBidding = every(this.#instruments.clock, RENEW_MS, tick);
    await tick();
  }

  /** Gives the lease up, so that a standby need not wait for it to expire. */
  async stop(): Promise<void> {
    const { peers, claims } = this.#cluster;
    this.#stopBidding?.();
    this.#stopBidding = undefined;
    this.#follow();
    const released = Promise.resolve(this.#bidding).then(() => claims.release(CLAIM, peers.self));
    await endsWithin(this.#instruments.clock, RENEW_MS, released);
  }

  async #bid(): Promise<void> {
    const { peers, claims } = this.#cluster;
    const askedAt = this.#instruments.clock.now();
    try {
      const held =
        (await claims.renew(CLAIM, peers.self, LEASE_MS)) || (await claims.take(CLAIM, peers.self, LEASE_MS));
      this.#until = held ? askedAt + LEASE_MS : -Infinity;
    } catch (err) {
      this.#instruments.log.debug({ err }, "The lease could not be asked for");
    }
    this.#follow();
  }

  #follow(): void {
    const { clock, log } = this.#instruments;
    const leads = this.#stopBidding !== undefined && clock.now() < this.#until;
    if (leads === (this.#running !== undefined)) return;
    log.info(leads ? "This hub leads" : "This hub no longer leads");
    for (const cancel of this.#running ?? []) cancel();
    this.#running = leads ? this.#duties.map((duty) => duty()) : undefined;
  }
}
