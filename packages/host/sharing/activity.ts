import type { AccountId, ChatId } from "#chat";
import { isGroup } from "#chat";
import type { Claims } from "#coordination";

/** A game or the like. A chat has one open at a time, and its host is the chat's responder. */
export interface Activity {
  /** Opens it in the event's chat, hosted by the event's account. False when the chat already has an activity. */
  open(ctx: Opener): Promise<boolean>;
  /** Starts its time again. False when it is no longer open. */
  extend(chat: ChatId): Promise<boolean>;
  /** False when it was not open. */
  close(chat: ChatId): Promise<boolean>;
  /** The account that hosts it now, if it is open. In a private chat, any account does. */
  host(group: ChatId): AccountId | undefined;
  isOpen(chat: ChatId): boolean;
}

interface Opener {
  readonly chat: ChatId;
  readonly account: AccountId;
}

interface Hosts {
  of(group: ChatId): AccountId | undefined;
  assign(group: ChatId, account: AccountId): void;
}

const claimOn = (chat: ChatId) => `activity/${chat}`;

/** The activities that loaded plugins declare. An open one is a claim on its chat. */
export class Activities {
  readonly #claims: Claims;
  readonly #hosts: Hosts;
  readonly #declared = new Set<string>();
  readonly #openedBy = new WeakMap<Opener, Activity>();

  constructor(claims: Claims, hosts: Hosts) {
    this.#claims = claims;
    this.#hosts = hosts;
  }

  declare(id: string, expiresMs: number): Activity {
    if (this.#declared.has(id)) throw new Error(`The activity "${id}" is declared twice.`);
    this.#declared.add(id);
    const claims = this.#claims;
    const activity: Activity = {
      open: async (ctx) => {
        const claim = claimOn(ctx.chat);
        const other = claims.holderOf(claim);
        if (other !== undefined && !this.#declared.has(other)) await claims.release(claim, other);
        if (!(await claims.take(claim, id, expiresMs))) return false;
        if (isGroup(ctx.chat)) this.#hosts.assign(ctx.chat, ctx.account);
        this.#openedBy.set(ctx, activity);
        return true;
      },
      extend: (chat) => claims.renew(claimOn(chat), id, expiresMs),
      close: (chat) => claims.release(claimOn(chat), id),
      host: (group) => (activity.isOpen(group) ? this.#hosts.of(group) : undefined),
      isOpen: (chat) => claims.holderOf(claimOn(chat)) === id,
    };
    return activity;
  }

  /** Where it is still open, it gives way to the next activity that wants the chat. */
  withdraw(id: string): void {
    this.#declared.delete(id);
  }

  /** A handler that failed has left its game half made, so what it opened is closed. */
  async abandon(ctx: Opener): Promise<void> {
    await this.#openedBy.get(ctx)?.close(ctx.chat);
  }
}
