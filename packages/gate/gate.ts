import type { Accounts } from "#accounts";
import { type ChatEvent, isGroup } from "#chat";
import type { Coordination, EventClaims, Peers } from "#coordination";
import type { Decisions, Tally, TracedInstruments } from "#telemetry";
import type { Clock } from "#time";
import { Chooser } from "./chooser.ts";
import { Claiming } from "./claiming.ts";
import type { Delivery, Handlers, Policy } from "./delivery.ts";
import { type Forward, STANDBY_MS } from "./forwarding.ts";
import { Holders } from "./holders.ts";
import { Intake } from "./intake.ts";
import { Outage } from "./outage.ts";
import type { Responders } from "./responders.ts";
import { Standby } from "./standby.ts";

interface Ports<Plan extends Policy> {
  readonly accounts: Accounts;
  readonly responders: Responders;
  readonly coordination: Coordination;
  readonly handlers: Handlers<Plan>;
}

/** Has each event handled once by the fleet: copy → its chat's holder → the choice of account → claim → handlers. */
export class Gate<Plan extends Policy> {
  readonly #peers: Peers;
  readonly #events: EventClaims;
  readonly #clock: Clock;
  readonly #holders: Holders;
  readonly #outage: Outage;
  readonly #standby: Standby;
  readonly #intake: Intake;
  readonly #chooser: Chooser<Plan>;
  readonly #claiming: Claiming<Plan>;
  readonly #dropped: (reason: string) => Tally;
  readonly #decisions: Decisions;
  #serial = 0;
  #stopped = false;

  constructor({ accounts, responders, coordination, handlers }: Ports<Plan>, instruments: TracedInstruments) {
    this.#peers = coordination.peers;
    this.#events = coordination.events;
    this.#clock = instruments.clock;
    this.#dropped = instruments.metrics.dropped;
    this.#decisions = instruments.decisions;
    // These two come first, so that the rest see their answers after a change among the peers.
    this.#holders = new Holders(accounts, coordination.peers);
    this.#outage = new Outage(accounts, coordination.peers);
    this.#standby = new Standby(coordination, (forward) => this.#replay(forward), instruments);

    const claiming = new Claiming(coordination, this.#outage, handlers, instruments);
    const claimed = { plan: (event: ChatEvent) => handlers.plan(event), handle: claiming.handle.bind(claiming) };
    const chooser = new Chooser({ accounts, responders, handlers: claimed }, instruments);
    const settledBefore = () => Math.min(chooser.waitingSince(), claiming.waitingSince());
    this.#intake = new Intake(coordination, { hear: chooser.hear.bind(chooser), settledBefore }, instruments);
    this.#chooser = chooser;
    this.#claiming = claiming;
  }

  /** Takes a copy from one of this process's accounts. */
  hear(copy: ChatEvent, receivedAt: number): void {
    this.#route(copy, receivedAt, ++this.#serial);
  }

  /** Passive handlers run with no claim, so that chatter costs no round trip. They need this one before they speak. */
  claimForPassives(delivery: Delivery<Plan>): true | Promise<boolean> {
    return this.#claiming.claim(delivery, "passive");
  }

  /** Delivers what is waiting, and nothing after it. Copies for other holders are still passed on. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#intake.refuse();
    this.#chooser.close();
    await this.#claiming.idle();
  }

  /** Resolves when other holders have confirmed all that they were sent. */
  handedOver(): Promise<void> {
    return this.#standby.emptied();
  }

  close(): void {
    this.#intake.close();
    this.#standby.close();
  }

  #route(copy: ChatEvent, receivedAt: number, serial: number): void {
    const { self, connected } = this.#peers;
    let holder: string | undefined = self;
    if (isGroup(copy.chat))
      holder = connected ? this.#holders.of(copy.chat) : this.#outage.goesOn(copy) ? self : undefined;

    if (holder === self && this.#stopped) this.#drop(copy, receivedAt, "stopping");
    else if (holder === self) this.#chooser.hear(copy, receivedAt);
    else if (this.#outage.leavesOut(copy)) this.#drop(copy, receivedAt, "joined_in_outage");
    else if (receivedAt < this.#events.era().since) this.#drop(copy, receivedAt, "claims_lost");
    else {
      if (holder === undefined) this.#decisions.noteCopy(copy, receivedAt, "held", "nats_away");
      this.#standby.add(holder, { serial, receivedAt, copy });
    }
  }

  #replay({ copy, receivedAt, serial }: Forward): void {
    if (this.#clock.now() - receivedAt > STANDBY_MS) this.#drop(copy, receivedAt, "standby_expired");
    else this.#route(copy, receivedAt, serial);
  }

  #drop(copy: ChatEvent, receivedAt: number, reason: string): void {
    this.#dropped(reason).add();
    this.#decisions.noteCopy(copy, receivedAt, "dropped", reason);
  }
}
