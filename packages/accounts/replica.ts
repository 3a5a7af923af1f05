import type { AccountId } from "#chat";
import type { Channel, Claims, Coordination, PeerChange, PeerId, Peers } from "#coordination";
import { type Cancel, type Clock, endsWithin, every } from "#time";
import type { Accounts } from "./accounts.ts";
import type { AccountChange } from "./change.ts";

const SYNC_WAIT_MS = 2000;
/** Held for as long as some process knows the whole fleet. A newcomer that can take it has nobody to learn from. */
const KNOWN = "accounts/known";
const KNOWN_TTL_MS = 60_000;
const KNOWN_EVERY_MS = 5000;
/** After a connection has been told, the next changes are gathered for this long, as a whole fleet may be dialling. */
const GATHER_MS = 25;

interface Described {
  readonly account: AccountId;
  readonly home: PeerId;
  readonly changes: readonly AccountChange[];
}

/** `serial` counts a worker's batches of changes, so that a lost one shows. */
type Word =
  | { readonly type: "changes"; readonly serial: number; readonly changes: readonly AccountChange[] }
  /** The sender's own accounts or, if `whole`, every account of the fleet. */
  | {
      readonly type: "snapshot";
      readonly serial: number;
      readonly accounts: readonly Described[];
      readonly whole: boolean;
    }
  | { readonly type: "ask"; readonly whole: boolean };

/** Keeps `Accounts` the same in every process. Each tells its changes, and its state to whoever may have missed some. */
export class AccountsReplica {
  readonly #accounts: Accounts;
  readonly #peers: Peers;
  readonly #claims: Claims;
  readonly #clock: Clock;
  readonly #channel: Channel<Word>;
  /** The last batch from each worker whose state is known in full. */
  readonly #serials = new Map<PeerId, number>();
  #unsent: AccountChange[] = [];
  #serial = 0;
  #gathersUntil = -Infinity;
  #cancelFlush: Cancel | undefined;
  #stopTending: Cancel | undefined;
  #onSnapshot: (() => void) | undefined;

  constructor(accounts: Accounts, { peers, calls, claims }: Coordination, clock: Clock) {
    this.#accounts = accounts;
    this.#peers = peers;
    this.#claims = claims;
    this.#clock = clock;
    this.#channel = calls.channel("accounts");
    this.#channel.listen((word, from) => this.#hear(word, from));
    peers.onChange((change) => this.#follow(change));
    accounts.onChange((change, origin) => {
      if (origin !== undefined) return;
      this.#unsent.push(change);
      this.#cancelFlush ??= clock.after(Math.max(0, this.#gathersUntil - clock.now()), () => this.#flush());
    });
  }

  /** Resolves when every live worker's accounts are known, or one has had its time to tell. */
  async sync(): Promise<void> {
    this.#introduce();
    this.#stopTending = every(this.#clock, KNOWN_EVERY_MS, () => void this.#tend());
    await this.#tend();
    const others = this.#peers.workers().filter((worker) => worker !== this.#peers.self);
    const all = new Promise<void>((resolve) => {
      this.#onSnapshot = () => others.every((worker) => this.#serials.has(worker)) && resolve();
      this.#onSnapshot();
    });
    await endsWithin(this.#clock, SYNC_WAIT_MS, all);
  }

  close(): void {
    this.#stopTending?.();
    this.#flush();
  }

  async #tend(): Promise<void> {
    try {
      if (this.#accounts.complete && (await this.#claims.renew(KNOWN, "", KNOWN_TTL_MS))) return;
      const first = await this.#claims.take(KNOWN, "", KNOWN_TTL_MS);
      if (this.#accounts.complete) return;
      this.#accounts.complete = first;
      this.#channel.broadcast(first ? this.#snapshot(true) : this.#question());
    } catch {
      // NATS is away, and the next round tries again.
    }
  }

  #question(): Word {
    return { type: "ask", whole: !this.#accounts.complete };
  }

  #follow(change: PeerChange): void {
    if (change.type === "joined") this.#channel.send(change.worker, this.#question());
    else if (change.type === "gone") {
      this.#serials.delete(change.worker);
      this.#takeOffline(change.worker);
    } else if (change.type === "link" && this.#peers.connected) this.#introduce();
  }

  #introduce(): void {
    this.#channel.broadcast(this.#question());
    this.#channel.broadcast(this.#snapshot(false));
  }

  #hear(word: Word, from: PeerId): void {
    if (word.type === "ask") this.#channel.send(from, this.#snapshot(word.whole && this.#accounts.complete));
    // Only a live worker's silence is noticed, so only its word may put accounts online. It is asked when it joins.
    else if (!this.#peers.isLive(from)) return;
    else if (word.type === "changes") {
      for (const change of word.changes) this.#accounts.apply(change, from);
      const last = this.#serials.get(from);
      if (last !== word.serial - 1) this.#channel.send(from, this.#question());
      this.#serials.set(from, word.serial);
    } else {
      const known = new Set(this.#accounts.knownWithPretend());
      for (const { account, home, changes } of word.accounts) {
        // Hearsay only fills a gap, and puts nobody online: the account's own worker does that, if it lives.
        const hearsay = home !== from;
        if (hearsay && known.has(account)) continue;
        for (const change of changes) {
          this.#accounts.apply(hearsay && change.type === "connected" ? { ...change, online: false } : change, home);
        }
      }
      this.#accounts.complete ||= word.whole;
      this.#serials.set(from, word.serial);
      this.#onSnapshot?.();
    }
  }

  #takeOffline(worker: PeerId): void {
    for (const account of this.#accounts.knownWithPretend())
      this.#accounts.apply({ type: "presence", account, online: false }, worker);
  }

  #flush(): void {
    this.#cancelFlush?.();
    this.#cancelFlush = undefined;
    if (this.#unsent.length === 0) return;
    this.#channel.broadcast({ type: "changes", serial: ++this.#serial, changes: this.#unsent });
    if (this.#unsent.some(({ type }) => type === "connected")) this.#gathersUntil = this.#clock.now() + GATHER_MS;
    this.#unsent = [];
  }

  #snapshot(whole: boolean): Word {
    this.#flush();
    const accounts = this.#accounts.knownWithPretend().flatMap((account) => {
      const home = this.#accounts.homeOf(account) ?? this.#peers.self;
      return whole || home === this.#peers.self ? [{ account, home, changes: this.#accounts.describe(account) }] : [];
    });
    return { type: "snapshot", serial: this.#serial, accounts, whole };
  }
}
