import { EventEmitter, once } from "node:events";
import type { Accounts, Link, Pacing, Silence } from "#accounts";
import { type AccountId, type Action, type ActionErrorCode, type ActionType, isGroup } from "#chat";
import type { Instruments, Tally } from "#telemetry";
import { mayGoUnheard } from "#time";
import { AccountQueue, type QueueOwner } from "./account-queue.ts";
import { actionCodeOf, shedError, silenceError } from "./errors.ts";
import { Hangs } from "./hangs.ts";
import { Refusals } from "./refusals.ts";
import { Send } from "./send.ts";
import type { OutboundSettings } from "./settings.ts";
import type { Submission } from "./submission.ts";

interface Ports {
  readonly accounts: Accounts;
  readonly overload: { signal(reason: "send_queue"): void };
}

function pacingOf(action: Action, link: Link | undefined): Pacing {
  switch (action.type) {
    case "send":
      return { as: "message", chat: action.chat };
    case "react":
    case "poke":
      return { as: "gesture", chat: action.chat };
    case "like":
      return { as: "gesture", chat: undefined };
    case "raw":
      return link?.pacingOf(action);
    default:
      return undefined;
  }
}

/** A paced queue for each account that is connected to this process and has something to send. */
export class SendQueues {
  readonly #settings: OutboundSettings;
  readonly #accounts: Accounts;
  readonly #instruments: Instruments;
  readonly #owner: QueueOwner;
  readonly #refusals: Refusals;
  readonly #hangs: Hangs;
  readonly #queues = new Map<AccountId, AccountQueue>();
  readonly #freed = new EventEmitter();
  readonly #idlers: (() => void)[] = [];
  readonly #sent: (as: Send["as"]) => Tally;
  readonly #failed: (code: ActionErrorCode) => Tally;
  readonly #rests: Tally;
  #unfinished = 0;
  #closed = false;

  constructor(settings: OutboundSettings, { accounts, overload }: Ports, instruments: Instruments) {
    const { metrics } = instruments;
    this.#settings = settings;
    this.#accounts = accounts;
    this.#instruments = instruments;
    this.#refusals = new Refusals(settings, instruments.clock);
    this.#hangs = new Hangs(accounts);
    this.#owner = {
      start: (send, queue) => this.#start(send, queue),
      shed: (send, reason) => {
        metrics.dropped(reason).add();
        this.#fail(send, shedError(reason, send.account));
      },
      onNearlyFull: () => overload.signal("send_queue"),
    };
    this.#sent = metrics.counterBy("sent_total", "Messages and gestures that the platform took", "kind");
    this.#failed = metrics.counterBy("send_failures_total", "Messages and gestures that an account failed at", "code");
    this.#rests = metrics.counter("account_rests_total", "Rests after repeated refusals");
    const depths = () => Array.from(this.#queues.values(), (queue) => queue.depth);
    metrics.gauge("send_queue_depth", "Sends queued, over all accounts", () => depths().reduce((a, b) => a + b, 0));
    metrics.gauge("send_queues", "Accounts that are sending", () => this.#queues.size);
  }

  submit<T extends ActionType>(account: AccountId, action: Action<T>): Submission<T>;
  submit(account: AccountId, action: Action): Submission<ActionType> {
    const link = this.#accounts.linkOf(account);
    const pacing = pacingOf(action, link);
    if (!pacing || (pacing.as === "gesture" && !this.#settings.sendQueueEnabled)) {
      const done = link ? link.perform(action) : Promise.reject(silenceError("offline", account));
      return { queued: undefined, done: mayGoUnheard(done) };
    }
    const send = new Send(account, action, pacing, this.#instruments.clock.now());
    this.#unfinished++;
    if (this.#closed) this.#fail(send, shedError("send_shutdown", account));
    else this.#queueOf(account).add(send);
    return { queued: send.queued?.promise, done: send.done.promise };
  }

  /** Resolves when no message or gesture is queued or in flight. */
  async idle(): Promise<void> {
    // A send that has just failed may come back through another account.
    while (this.#unfinished > 0) await new Promise<void>((resolve) => this.#idlers.push(resolve));
  }

  /** Resolves when one account has nothing queued or in flight. */
  async emptied(account: AccountId): Promise<void> {
    if (this.#queues.has(account)) await once(this.#freed, account);
  }

  /** Fails what has not left, and whatever comes later. Sends in flight end with their links. */
  close(): void {
    this.#closed = true;
    for (const queue of this.#queues.values()) queue.close();
    this.#queues.clear();
  }

  #queueOf(account: AccountId): AccountQueue {
    let queue = this.#queues.get(account);
    if (!queue) {
      const free = () => this.#queues.delete(account) && this.#freed.emit(account);
      queue = new AccountQueue(this.#settings, this.#instruments.clock, this.#owner, free);
      this.#queues.set(account, queue);
    }
    return queue;
  }

  #start(send: Send, queue: AccountQueue): boolean {
    const link = this.#accounts.linkOf(send.account);
    const silence = this.#silenceOf(send);
    if (silence || !link) {
      this.#fail(send, silenceError(silence ?? "offline", send.account, send.chat));
      return false;
    }
    void this.#transmit(send, link, queue);
    return true;
  }

  /** The chat's next message waits for all of this, so it never follows a refused one into a mute. */
  async #transmit(send: Send, link: Link, queue: AccountQueue): Promise<void> {
    try {
      const result = await link.perform(send.action);
      this.#sent(send.as).add();
      if (send.as === "message") {
        this.#refusals.noteSuccess(send.account);
        this.#hangs.noteSuccess(send.account, link);
      }
      send.done.resolve(result);
      this.#finished();
    } catch (error) {
      if (send.as === "message" && actionCodeOf(error) === "unknown_outcome") this.#hangs.noteHang(send.account, link);
      this.#fail(send, await this.#explain(send, link, error));
    }
    queue.finish(send);
  }

  /** Clients have no error code for a mute, so after a refusal the platform is asked. */
  async #explain(send: Send, link: Link, error: unknown): Promise<unknown> {
    if (send.as !== "message" || actionCodeOf(error) !== "refused") return error;
    const { account, chat } = send;
    if (chat) await link.recheck(chat);
    const silence = this.#silenceOf(send);
    // A rest does not explain a refusal, and its code would send blocked content through another account.
    if (silence && silence !== "resting") return silenceError(silence, account, chat, error);

    const forMs = this.#refusals.noteRefusal(account, chat);
    if (forMs > 0) {
      this.#rests.add();
      this.#instruments.log.warn({ account, seconds: forMs / 1000 }, "Resting an account whose messages are refused");
      this.#accounts.apply({ type: "rest", account, forMs });
    }
    return error;
  }

  #silenceOf({ account, as, chat }: Send): Silence | undefined {
    if (as === "message" && chat && isGroup(chat)) return this.#accounts.silence(account, chat);
    if (!this.#accounts.isOnline(account)) return "offline";
    return this.#accounts.isResting(account) ? "resting" : undefined;
  }

  #fail(send: Send, error: unknown): void {
    this.#failed(actionCodeOf(error)).add();
    send.queued?.reject(error);
    send.done.reject(error);
    this.#finished();
  }

  #finished(): void {
    if (--this.#unfinished === 0 && this.#idlers.length > 0) for (const resolve of this.#idlers.splice(0)) resolve();
  }
}
