import type { PeerChange, PeerId, Peers } from "#coordination";
import type { Instruments, Logger } from "#telemetry";
import { type Cancel, type Clock, ExpiringMap, every, pause } from "#time";
import type { Wire } from "./wire.ts";

/** Raise it when processes of two versions can no longer work together. The shape of `Beat` may only grow. */
export const PROTOCOL = 1;

const BEAT_MS = 500;
/** Silence is counted in beats, not by the clock, so that a process that stalls does not take others for dead. */
const SILENT_BEATS = 4;
/** How long a newcomer listens before it acts. */
const GREETING_MS = 300;
/** Lets the estimate of a peer's clock follow a drift of 200 parts in a million. */
const DRIFT_MS_PER_BEAT = 0.1;
/** A process that is refused exits at once, so it is remembered for long enough to be noticed. */
const REFUSAL_MS = 300_000;

export interface Member {
  readonly id: PeerId;
  readonly role: "worker" | "hub" | "jobs";
  /** For people. A worker's is its shard. */
  readonly name: string;
  readonly protocol: number;
  readonly draining: boolean;
}

interface Beat extends Member {
  readonly stage: "joining" | "joined" | "leaving";
  readonly at: number;
}

interface Heard {
  member: Member;
  clockOffset: number;
  /** This process's own beats that have come back since the member's last. */
  silence: number;
}

/**
 * Who is in the cluster. Every process beats, and hears its own beats too: one that has come back proves that the link
 * works and that all before it has been read, so only then does a peer's silence count.
 */
export class Membership implements Peers {
  readonly self: PeerId;
  connected = false;

  readonly #wire: Wire;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #others = new Map<PeerId, Heard>();
  /** By name, as one that is restarted again and again has a new id each time. */
  readonly #refusals: ExpiringMap<string, Member>;
  readonly #listeners = new Set<(change: PeerChange) => void>();
  readonly #memberListeners = new Set<(member: Member, live: boolean) => void>();
  #me: Member;
  #stage: Beat["stage"] = "joining";
  #unechoed = 0;
  #stopBeating: Cancel | undefined;

  constructor(me: Omit<Member, "draining">, wire: Wire, { clock, log }: Instruments) {
    this.self = me.id;
    this.#me = { ...me, draining: false };
    this.#wire = wire;
    this.#clock = clock;
    this.#refusals = new ExpiringMap(clock, 64);
    this.#log = log;
    wire.subscribe("beat", (beat: Beat) => (beat.id === this.self ? this.#echoed() : this.#heard(beat)));
    wire.onLink((up) => (up ? this.#beat() : this.#setConnected(false)));
  }

  /** Resolves when the others are known. Rejects if they speak another protocol. */
  async join(): Promise<void> {
    this.#stopBeating = every(this.#clock, BEAT_MS, () => {
      if (++this.#unechoed > SILENT_BEATS) this.#setConnected(false);
      this.#beat();
    });
    this.#beat();
    do await pause(this.#clock, GREETING_MS);
    while (!this.connected);

    const [other] = this.incompatible();
    if (other) {
      throw new Error(
        `The ${other.role} "${other.name}" speaks cluster protocol ${other.protocol}, and this version of Oxherd speaks ` +
          `${this.#me.protocol}. Stop every hub and worker of the other version first.`,
      );
    }
    this.#stage = "joined";
    this.#beat();
  }

  leave(): void {
    this.#stopBeating?.();
    this.#stage = "leaving";
    this.#beat();
  }

  setDraining(draining: boolean): void {
    this.#me = { ...this.#me, draining };
    this.#beat();
    this.#emit({ type: "draining", worker: this.self });
  }

  /** The live hubs and workers, this process included. */
  members(): Member[] {
    return [this.#me, ...this.#everyOther().filter(({ protocol }) => protocol === this.#me.protocol)];
  }

  /** Live processes that are ignored because they speak another protocol. */
  incompatible(): Member[] {
    return this.#everyOther().filter(({ protocol }) => protocol !== this.#me.protocol);
  }

  /** Processes that have lately tried to join with another protocol, and have not come back with this one. */
  refused(): Member[] {
    return this.#refusals.values();
  }

  workers(): PeerId[] {
    return this.members().flatMap(({ id, role }) => (role === "worker" ? [id] : []));
  }

  isLive(id: PeerId): boolean {
    return this.#member(id)?.protocol === this.#me.protocol;
  }

  isDraining(id: PeerId): boolean {
    return this.#member(id)?.draining ?? false;
  }

  clockOffset(id: PeerId): number {
    return this.#others.get(id)?.clockOffset ?? 0;
  }

  onChange(listener: (change: PeerChange) => void): Cancel {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Unlike `onChange`, it tells of hubs too. */
  onMember(listener: (member: Member, live: boolean) => void): Cancel {
    this.#memberListeners.add(listener);
    return () => void this.#memberListeners.delete(listener);
  }

  #member(id: PeerId): Member | undefined {
    return id === this.self ? this.#me : this.#others.get(id)?.member;
  }

  #everyOther(): Member[] {
    return Array.from(this.#others.values(), ({ member }) => member);
  }

  #beat(): void {
    this.#wire.publish("beat", { ...this.#me, stage: this.#stage, at: this.#clock.now() } satisfies Beat);
  }

  #echoed(): void {
    const isTick = this.#unechoed > 0;
    this.#unechoed = 0;
    this.#setConnected(true);
    // Extra beats, such as the answers to many newcomers, come faster than peers need beat.
    if (!isTick) return;
    for (const [id, heard] of this.#others) if (++heard.silence > SILENT_BEATS) this.#remove(id, "is silent");
  }

  #heard({ stage, at, ...member }: Beat): void {
    if (stage === "leaving") this.#remove(member.id, "has left");
    else if (stage === "joined") this.#update(member, at - this.#clock.now());
    else if (this.#stage === "joined") {
      if (member.protocol === this.#me.protocol) this.#refusals.delete(member.name);
      else this.#refuse(member);
      this.#beat();
    }
  }

  #refuse(member: Member): void {
    this.#log.warn({ member }, "Refusing a process of another protocol");
    this.#refusals.set(member.name, member, REFUSAL_MS);
  }

  #update(member: Member, offset: number): void {
    const before = this.#others.get(member.id);
    // The beat that was delayed least tells the peer's clock best.
    const clockOffset = Math.max(offset, (before?.clockOffset ?? -Infinity) - DRIFT_MS_PER_BEAT);
    this.#others.set(member.id, { member, clockOffset, silence: 0 });
    if (!before) this.#announce(member, true, "has joined");
    else if (before.member.draining !== member.draining) this.#emit({ type: "draining", worker: member.id });
  }

  #remove(id: PeerId, why: string): void {
    const member = this.#others.get(id)?.member;
    this.#others.delete(id);
    if (member) this.#announce(member, false, why);
  }

  #announce(member: Member, live: boolean, what: string): void {
    if (member.protocol !== this.#me.protocol) return;
    this.#log.info(`The ${member.role} ${member.name} ${what}`);
    for (const listener of this.#memberListeners) listener(member, live);
    if (member.role === "worker") this.#emit({ type: live ? "joined" : "gone", worker: member.id });
  }

  #setConnected(connected: boolean): void {
    if (connected === this.connected) return;
    this.connected = connected;
    if (this.#stage === "joined" && connected) this.#log.info("NATS is back");
    else if (this.#stage !== "leaving" && !connected) this.#log.warn("NATS is away");
    for (const heard of this.#others.values()) heard.silence = 0;
    this.#emit({ type: "link" });
  }

  #emit(change: PeerChange): void {
    for (const listener of this.#listeners) listener(change);
  }
}
