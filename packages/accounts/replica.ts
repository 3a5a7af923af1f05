import type { AccountId } from "#chat";
import type { Channel, Coordination, PeerChange, PeerId, Peers } from "#coordination";
import { type Cancel, type Clock, endsWithin } from "#time";
import type { Accounts } from "./accounts.ts";
import type { AccountChange } from "./change.ts";

const SYNC_WAIT_MS = 2000;

interface Described {
  readonly account: AccountId;
  readonly home: PeerId;
  readonly changes: readonly AccountChange[];
}

/** `serial` counts a worker's batches of changes, so that a lost one shows. */
type Word =
  | { readonly type: "changes"; readonly serial: number; readonly changes: readonly AccountChange[] }
  | { readonly type: "snapshot"; readonly serial: number; readonly accounts: readonly Described[] }
  | { readonly type: "ask" };

/** Keeps `Accounts` the same in every process: each tells its changes, and its whole state to whoever may have missed some. */
export class AccountsReplica {
  readonly #accounts: Accounts;
  readonly #peers: Peers;
  readonly #clock: Clock;
  readonly #channel: Channel<Word>;
  /** The last batch from each worker whose state is known in full. */
  readonly #serials = new Map<PeerId, number>();
  #unsent: AccountChange[] = [];
  #serial = 0;
  #cancelFlush: Cancel | undefined;
  #onSnapshot: (() => void) | undefined;

  constructor(accounts: Accounts, { peers, calls }: Pick<Coordination, "peers" | "calls">, clock: Clock) {
    this.#accounts = accounts;
    this.#peers = peers;
    this.#clock = clock;
    this.#channel = calls.channel("accounts");
    this.#channel.listen((word, from) => this.#hear(word, from));
    peers.onChange((change) => this.#follow(change));
    accounts.onChange((change, origin) => {
      if (origin !== undefined) return;
      this.#unsent.push(change);
      this.#cancelFlush ??= clock.after(0, () => this.#flush());
    });
  }

  /** Resolves when every live worker's accounts are known, or one has had its time to tell. */
  async sync(): Promise<void> {
    this.#introduce();
    const others = this.#peers.workers().filter((worker) => worker !== this.#peers.self);
    const all = new Promise<void>((resolve) => {
      this.#onSnapshot = () => others.every((worker) => this.#serials.has(worker)) && resolve();
      this.#onSnapshot();
    });
    await endsWithin(this.#clock, SYNC_WAIT_MS, all);
  }

  #follow(change: PeerChange): void {
    if (change.type === "joined") this.#channel.send(change.worker, { type: "ask" });
    else if (change.type === "gone") {
      this.#serials.delete(change.worker);
      this.#takeOffline(change.worker);
    } else if (change.type === "link" && this.#peers.connected) this.#introduce();
  }

  #introduce(): void {
    this.#channel.broadcast({ type: "ask" });
    this.#channel.broadcast(this.#snapshot());
  }

  #hear(word: Word, from: PeerId): void {
    if (word.type === "ask") this.#channel.send(from, this.#snapshot());
    // Only a live worker's silence is noticed, so only its word may put accounts online. It is asked when it joins.
    else if (!this.#peers.isLive(from)) return;
    else if (word.type === "changes") {
      for (const change of word.changes) this.#accounts.apply(change, from);
      const last = this.#serials.get(from);
      if (last !== word.serial - 1) this.#channel.send(from, { type: "ask" });
      this.#serials.set(from, word.serial);
    } else {
      const known = new Set(this.#accounts.known());
      for (const { account, home, changes } of word.accounts) {
        // Hearsay about a dead worker's account only fills a gap.
        if (home === from || !known.has(account)) for (const change of changes) this.#accounts.apply(change, home);
      }
      this.#serials.set(from, word.serial);
      this.#onSnapshot?.();
    }
  }

  #takeOffline(worker: PeerId): void {
    for (const account of this.#accounts.known())
      this.#accounts.apply({ type: "presence", account, online: false }, worker);
  }

  #flush(): void {
    this.#cancelFlush?.();
    this.#cancelFlush = undefined;
    if (this.#unsent.length === 0) return;
    this.#channel.broadcast({ type: "changes", serial: ++this.#serial, changes: this.#unsent });
    this.#unsent = [];
  }

  /** This worker's accounts, and those of workers that are gone, which would otherwise be strangers to a newcomer. */
  #snapshot(): Word {
    this.#flush();
    const accounts = this.#accounts.known().flatMap((account) => {
      const home = this.#accounts.homeOf(account) ?? this.#peers.self;
      const toTell = home === this.#peers.self || !this.#peers.isLive(home);
      return toTell ? [{ account, home, changes: this.#accounts.describe(account) }] : [];
    });
    return { type: "snapshot", serial: this.#serial, accounts };
  }
}
