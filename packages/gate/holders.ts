import type { Accounts } from "#accounts";
import type { ChatId } from "#chat";
import { type PeerId, type Peers, rendezvous } from "#coordination";

/** Which worker's gate takes a group's copies: one of the live workers that hear it. */
export class Holders {
  readonly #accounts: Accounts;
  readonly #peers: Peers;
  readonly #known = new Map<ChatId, PeerId>();

  constructor(accounts: Accounts, peers: Peers) {
    this.#accounts = accounts;
    this.#peers = peers;
    peers.onChange(() => this.#known.clear());
    accounts.onChange((change) => ("chat" in change ? this.#known.delete(change.chat) : this.#known.clear()));
  }

  of(group: ChatId): PeerId {
    return this.#known.get(group) ?? this.#choose(group);
  }

  #choose(group: ChatId): PeerId {
    const { self } = this.#peers;
    const online = [...this.#accounts.members(group)].filter((account) => this.#accounts.isOnline(account));
    const homes = new Set(online.map((account) => this.#accounts.homeOf(account) ?? self));
    const hearing = [...homes].filter((worker) => this.#peers.isLive(worker));
    const staying = hearing.filter((worker) => !this.#peers.isDraining(worker));
    const holder = rendezvous(group, staying.length > 0 ? staying : hearing);
    // Only groups that have members are remembered, which bounds the map.
    if (holder) this.#known.set(group, holder);
    return holder ?? self;
  }
}
