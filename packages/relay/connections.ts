import type { AccountChange, Accounts } from "#accounts";
import { type AccountId, platformOf } from "#chat";
import type { Channel, Coordination, PeerId, Peers } from "#coordination";
import { type Cancel, every } from "#time";
import type { Waiting } from "./backlog.ts";
import { Connection } from "./connection.ts";
import type { Context, Replica } from "./context.ts";

const SWEEP_MS = 1000;
/** Longer than a socket can take to close. */
const HAND_OVER_MS = 2000;
/** While an account moves, workers may each think that the other has it. */
const MAX_HOPS = 2;

/** An event on its way to its account's worker. A replica is known by its index, as its URL can hold a token. */
interface Passing extends Waiting {
  readonly account: AccountId;
  readonly replica: number;
  readonly hops: number;
}

/** Keeps each account connected to each replica from the worker that has its client, and takes events there. */
export class Connections {
  readonly #replicas: readonly Replica[];
  readonly #accounts: Accounts;
  readonly #peers: Peers;
  readonly #context: Context;
  readonly #events: Channel<Passing>;
  /** Tells an account's new worker that the old one has hung up. */
  readonly #departures: Channel<AccountId>;
  /** By account, and then by the replica's index. */
  readonly #here = new Map<AccountId, Map<number, Connection>>();
  readonly #elsewhere = new Map<AccountId, PeerId>();
  /** Accounts that have moved here, and dial once their old worker has hung up. */
  readonly #arriving = new Map<AccountId, Cancel>();
  readonly #stops: Cancel[];

  constructor(
    replicas: readonly Replica[],
    { accounts, coordination }: { accounts: Accounts; coordination: Coordination },
    context: Context,
  ) {
    this.#replicas = replicas;
    this.#accounts = accounts;
    this.#peers = coordination.peers;
    this.#context = context;
    this.#events = coordination.calls.channel("relay.event");
    this.#departures = coordination.calls.channel("relay.departure");
    this.#stops = [
      accounts.onChange((change) => this.#follow(change)),
      this.#events.listen((event) => this.send(event)),
      this.#departures.listen((account) => this.#arrive(account)),
      every(context.clock, SWEEP_MS, () => {
        for (const connection of this.all()) connection.sweep();
      }),
    ];
  }

  all(): Connection[] {
    return [...this.#here.values()].flatMap((connections) => [...connections.values()]);
  }

  send(event: Passing): void {
    const home = this.#accounts.homeOf(event.account);
    const connection = this.#here.get(event.account)?.get(event.replica);
    if (connection) connection.send(event);
    else if (home && event.hops < MAX_HOPS && this.#peers.connected && this.#peers.isLive(home)) {
      this.#events.send(home, { ...event, hops: event.hops + 1 });
    } else this.#context.metrics.dropped("relay_unreachable").add();
  }

  async close(): Promise<void> {
    for (const stop of [...this.#stops, ...this.#arriving.values()]) stop();
    const all = this.all();
    this.#here.clear();
    for (const { backlog } of all) this.#context.metrics.dropped("relay_shutdown").add(backlog.size);
    await Promise.all(all.map((connection) => connection.hangUp()));
  }

  #follow({ type, account }: AccountChange): void {
    if ((type !== "connected" && type !== "presence") || platformOf(account) !== "qq") return;
    const home = this.#accounts.homeOf(account);
    if (home) {
      this.#elsewhere.set(account, home);
      void this.#depart(account, home);
      return;
    }
    if (!this.#here.has(account)) this.#welcome(account);
    if (!this.#arriving.has(account)) this.#dialIfOnline(account);
  }

  #welcome(account: AccountId): void {
    const connections = new Map<number, Connection>();
    for (const [index, replica] of this.#replicas.entries()) {
      if (replica.admits(account)) connections.set(index, new Connection(account, replica, this.#context));
    }
    this.#here.set(account, connections);
    const from = this.#elsewhere.get(account);
    if (!from || !this.#peers.isLive(from)) return;
    const cancel = this.#context.clock.after(HAND_OVER_MS, () => this.#arrive(account));
    this.#arriving.set(account, cancel);
  }

  /** If the word comes late, the app may have taken the old socket's end for the account's, so it is dialled anew. */
  #arrive(account: AccountId): void {
    this.#stopAwaiting(account);
    for (const connection of this.#here.get(account)?.values() ?? []) void connection.hangUp();
    this.#dialIfOnline(account);
  }

  async #depart(account: AccountId, home: PeerId): Promise<void> {
    const connections = this.#here.get(account);
    if (!connections) return;
    this.#here.delete(account);
    this.#stopAwaiting(account);
    for (const [replica, { backlog }] of connections) {
      for (const waiting of backlog.takeAll()) this.send({ ...waiting, account, replica, hops: 0 });
    }
    await Promise.all(Array.from(connections.values(), (connection) => connection.hangUp()));
    this.#departures.send(home, account);
  }

  #stopAwaiting(account: AccountId): void {
    this.#arriving.get(account)?.();
    this.#arriving.delete(account);
  }

  #dialIfOnline(account: AccountId): void {
    // An app may pick any account that it has to send with, and a OneBot 12 client would not know its actions.
    const serves = this.#accounts.isOnline(account) && this.#accounts.linkOf(account)?.onebotVersion !== 12;
    for (const connection of this.#here.get(account)?.values() ?? []) {
      if (serves) connection.open();
      else void connection.hangUp();
    }
  }
}
