import { hash } from "node:crypto";
import type { ClaimedEvent, Claims, EventClaims, Peers } from "#coordination";
import { type Instruments, type Tally, throttle } from "#telemetry";
import { type Clock, pause } from "#time";

/** An event that was received longer ago than this is no longer answered. */
const CLAIM_WITHIN_MS = 120_000;
/** Above the age at which a copy can still be claimed: 120 s late at its adapter, and then `CLAIM_WITHIN_MS`. */
export const CLAIM_TTL_MS = 600_000;
/** Just under the time for which the gate counts a notice's recurrences. */
const RECURRING_TTL_MS = 140_000;
/** Copies that are read this soon after a loss is found may have lain in a socket since before it. */
const BACKLOG_MS = 1000;
const REVERIFY_MS = 10_000;
const RETRY_MS = 250;
const MAX_OPEN_CLAIMS = 20_000;

/** A store in which each key can be written once. Every method may reject, or time out after taking effect. */
export interface ClaimStore {
  /** Makes the store if it is missing. The result differs once it has been lost and made again. */
  open(): Promise<string>;
  /** The write's revision, which rises within one store, or `undefined` if the key was there. */
  create(key: string, claimant: string): Promise<number | undefined>;
  read(key: string): Promise<string | undefined>;
}

const keyOf = (event: ClaimedEvent, occurrence: number) => hash("sha1", `${event.key()} ${occurrence}`, "base64url");

/** Claims on events, in a store that all workers share. */
export class StoredEventClaims implements EventClaims {
  readonly #store: ClaimStore;
  readonly #peers: Peers;
  readonly #expiring: Pick<Claims, "take">;
  readonly #instruments: Instruments;
  readonly #clock: Clock;
  readonly #outcomes: (outcome: "won" | "lost") => Tally;
  readonly #mayLog: (key: string) => boolean;
  #generation: string | undefined;
  /** Unset while it is in doubt that the store is still the same one. */
  #verified: Promise<void> | undefined;
  /** Whatever was received before this may have been claimed in a store that is lost. */
  #validFrom = -Infinity;
  #verifiedAt = 0;
  #highestRevision = 0;
  #open = 0;
  #attempts = 0;

  constructor(store: ClaimStore, ports: { peers: Peers; claims: Pick<Claims, "take"> }, instruments: Instruments) {
    this.#store = store;
    this.#peers = ports.peers;
    this.#expiring = ports.claims;
    this.#instruments = instruments;
    this.#clock = instruments.clock;
    this.#outcomes = instruments.metrics.counterBy("claims_total", "Claims on events", "outcome");
    this.#mayLog = throttle(instruments.clock, 10_000);
    ports.peers.onChange(({ type }) => {
      // At once, or a loss would be dated by the next claim, however much later that came.
      if (type === "link") this.#doubt();
    });
  }

  /** Resolves once the store is known to be there, and whether it is a new one. */
  verify(): Promise<void> {
    if (this.#verified) return this.#verified;
    const verified = this.#store.open().then((generation) => {
      if (this.#generation !== undefined && generation !== this.#generation) {
        this.#instruments.log.error("NATS has lost its claims. What was heard until now will not be answered");
        this.#validFrom = this.#clock.now() + BACKLOG_MS;
        this.#highestRevision = 0;
      }
      this.#generation = generation;
    });
    verified.catch(() => {
      if (this.#verified === verified) this.#verified = undefined;
    });
    this.#verified = verified;
    return verified;
  }

  era(): { id: string; since: number } {
    // A worker that only forwards makes no claims, and would not notice a store that was deleted under it.
    if (this.#clock.now() - this.#verifiedAt > REVERIFY_MS) this.#doubt();
    return { id: this.#generation ?? "", since: this.#validFrom };
  }

  async claim(event: ClaimedEvent): Promise<boolean> {
    if (this.#open >= MAX_OPEN_CLAIMS) return this.#giveUp("claims_full");
    const claimant = `${this.#peers.self} ${++this.#attempts}#${event.sequence ?? ""}`;
    this.#open++;
    try {
      for (let retried = false; this.#clock.now() - event.receivedAt < CLAIM_WITHIN_MS; retried = true) {
        const won = await this.#attempt(event, claimant, retried);
        if (event.receivedAt < this.#validFrom) return this.#giveUp("claims_lost");
        if (won !== undefined) {
          this.#outcomes(won ? "won" : "lost").add();
          return won;
        }
        await pause(this.#clock, RETRY_MS);
      }
      return this.#giveUp("claim_expired");
    } finally {
      this.#open--;
    }
  }

  /** `undefined` when the outcome is not known. */
  async #attempt(event: ClaimedEvent, claimant: string, retried: boolean): Promise<boolean | undefined> {
    if (!this.#peers.connected) return undefined;
    try {
      await this.verify();
      const key = keyOf(event, event.occurrence);
      if (event.recurring) return await this.#expiring.take(`event/${key}`, claimant, RECURRING_TTL_MS);
      if (await this.#create(key, claimant)) return true;
      if (event.sequence !== undefined) return await this.#takeAnotherOccurrence(event, claimant);
      // An earlier attempt that timed out may have been the one that won.
      return retried && (await this.#store.read(key)) === claimant;
    } catch (error) {
      this.#verified = undefined;
      if (this.#mayLog("failed")) this.#instruments.log.warn(`A claim failed and will be tried again: ${error}`);
      return undefined;
    }
  }

  /**
   * A worker that missed a message counts its twin as that message. Their sequences show them to be two, and then the
   * twin takes a free occurrence. There are never more claims than messages that are known to differ.
   */
  async #takeAnotherOccurrence(event: ClaimedEvent, claimant: string): Promise<boolean> {
    const others = new Set<string>();
    let key = keyOf(event, event.occurrence);
    for (let occurrence = 0; ; occurrence++) {
      const winner = await this.#store.read(key);
      if (winner === claimant) return true;
      const sequence = winner?.split("#")[1];
      if (!sequence || Number(sequence) === event.sequence || others.add(sequence).size < occurrence) return false;
      key = keyOf(event, occurrence);
      if (await this.#create(key, claimant)) return true;
    }
  }

  async #create(key: string, claimant: string): Promise<boolean> {
    const highest = this.#highestRevision;
    const revision = await this.#store.create(key, claimant);
    if (revision === undefined) return false;
    // Revisions start again in a store that another worker has made anew.
    if (revision <= highest) this.#verified = undefined;
    else this.#highestRevision = Math.max(this.#highestRevision, revision);
    await this.verify();
    return true;
  }

  #doubt(): void {
    this.#verified = undefined;
    this.#verifiedAt = this.#clock.now();
    if (this.#peers.connected) this.verify().catch(() => {});
  }

  #giveUp(reason: string): false {
    this.#instruments.metrics.dropped(reason).add();
    return false;
  }
}
