import type { AccountId } from "#chat";
import type { Cluster } from "#cluster";
import type { PeerId } from "#coordination";
import type { SocketReport } from "#onebot";
import { hubCalls } from "#worker";
import { placeBots } from "./bots.ts";
import type { Ledger } from "./ledger.ts";
import type { Placer } from "./placer.ts";
import type { Shards } from "./shards.ts";

/** The accounts that a dialled client last had. */
export type Dialled = readonly AccountId[];

interface Ports {
  readonly cluster: Cluster;
  readonly shards: Shards;
  readonly placer: Placer;
  readonly ledger: Ledger<string, Dialled>;
}

/** Follows which accounts share a socket, and places the clients that workers dial. */
export class Sockets {
  readonly #dials: readonly string[];
  readonly #ports: Ports;
  readonly #reports = new Map<PeerId, readonly SocketReport[]>();
  #placed = new Map<string, string>();

  constructor(dials: readonly string[], ports: Ports) {
    const { calls, peers } = ports.cluster;
    this.#dials = dials;
    this.#ports = ports;
    hubCalls(calls).sockets.listen((sockets, worker) => peers.isLive(worker) && this.#reports.set(worker, sockets));
    peers.onMember(({ id }, live) => live || this.#reports.delete(id));
  }

  /** The accounts that move with this one, since they share its socket. */
  matesOf(account: AccountId): AccountId[] {
    const socket = this.#all().find(({ accounts }) => accounts.includes(account));
    return socket?.accounts.filter((mate) => mate !== account) ?? [];
  }

  /** Every account that has such mates. */
  sharing(): Set<AccountId> {
    return new Set(this.#all().flatMap(({ accounts }) => (accounts.length > 1 ? accounts : [])));
  }

  /** Tells the workers who should dial each client: where its account belongs, or while that is unknown, evenly. */
  placeDials(): void {
    if (this.#dials.length === 0) return;
    const { cluster, shards, placer, ledger } = this.#ports;
    for (const { dial, accounts } of this.#all()) if (dial && accounts.length > 0) ledger.set(dial, accounts);

    const unknown = this.#dials.filter((dial) => !ledger.get(dial));
    const open = shards.open().map(({ name }) => name);
    this.#placed = placeBots(new Map(unknown.map((dial) => [dial, { shard: this.#placed.get(dial) }])), open);
    for (const dial of this.#dials) {
      const account = this.#leadOf(ledger.get(dial) ?? []);
      const placement = account && placer.place(account);
      if (placement && "shard" in placement) this.#placed.set(dial, placement.shard);
    }
    hubCalls(cluster.calls).dials.broadcast([...this.#placed]);
  }

  /** The account whose place decides for its socket. */
  #leadOf(accounts: Dialled): AccountId | undefined {
    const { placer } = this.#ports;
    if (accounts.length < 2) return accounts[0];
    return (
      accounts.find((account) => placer.isMoving(account)) ??
      accounts.find((account) => placer.rowOf(account).pin !== null) ??
      accounts[0]
    );
  }

  #all(): SocketReport[] {
    return [...this.#reports.values()].flat();
  }
}
