import type { Accounts } from "#accounts";
import { type AccountId, type Action, ActionError, type ActionErrorCode, type ActionType } from "#chat";
import type { Coordination, PeerId, Procedure } from "#coordination";
import type { Instruments } from "#telemetry";
import { type Clock, Deferred, endsWithin, mayGoUnheard } from "#time";
import { shedError } from "./errors.ts";
import type { SendQueues } from "./send-queues.ts";
import type { Submission } from "./submission.ts";

/** Longer than any send can wait and take. A worker that falls silent ends its calls much sooner. */
const REMOTE_TIMEOUT_MS = 600_000;
/** While an account moves, workers may each think that the other has it. */
const MAX_HOPS = 2;
const QUEUE_DRAIN_MS = 5000;
/** Clients dial again after 3 or 5 s, so this allows for one attempt that fails. */
const REDIAL_MS = 12_000;
const MAX_HELD = 256;

interface Remote {
  readonly account: AccountId;
  readonly action: Action;
  readonly hops: number;
}

const CODE_OF_CALL: Record<string, ActionErrorCode> = {
  unreachable: "offline",
  too_large: "invalid",
  unanswered: "unknown_outcome",
};

/** Takes each action to its account's queue, in this process or another. */
export class Routes {
  readonly #accounts: Accounts;
  readonly #queues: SendQueues;
  readonly #clock: Clock;
  readonly #remote: Procedure<Remote, unknown>;
  /** For each account that is leaving this worker, what waits for it to arrive. */
  readonly #held = new Map<AccountId, (() => void)[]>();
  readonly #away = new Set<Promise<unknown>>();

  constructor(ports: { accounts: Accounts; queues: SendQueues; coordination: Coordination }, { clock }: Instruments) {
    this.#accounts = ports.accounts;
    this.#queues = ports.queues;
    this.#clock = clock;
    this.#remote = ports.coordination.calls.procedure("action");
    this.#remote.serve(({ account, action, hops }, onQueued) => {
      const { queued, done } = this.#submit(account, action, hops);
      if (queued) queued.then(onQueued, () => {});
      else onQueued();
      return done;
    });
  }

  submit<T extends ActionType>(account: AccountId, action: Action<T>): Submission<T>;
  submit(account: AccountId, action: Action): Submission<ActionType> {
    return this.#submit(account, action, 0);
  }

  /**
   * Lets an account of this worker go, so that it connects wherever it now belongs, and with it the `mates` that share
   * its socket. Their queues empty first, and what comes meanwhile follows them. Resolves to whether it came back.
   */
  async release(account: AccountId, mates: readonly AccountId[] = []): Promise<boolean> {
    const isHere = (id: AccountId) => this.#accounts.linkOf(id) && !this.#held.has(id);
    if (!isHere(account)) return false;
    const leaving = [account, ...mates.filter((mate) => isHere(mate) && this.#accounts.isOnline(mate))];
    const closed = endsWithin(
      this.#clock,
      QUEUE_DRAIN_MS,
      Promise.all(leaving.map((id) => this.#queues.emptied(id))),
    ).then(() => this.#accounts.linkOf(account)?.close());
    const [cameBack = false] = await Promise.all(leaving.map((id) => this.#holdUntilBack(id, closed)));
    return cameBack;
  }

  /** Resolves when nothing that was submitted here is queued or in flight anywhere. */
  async idle(): Promise<void> {
    do {
      await Promise.allSettled(this.#away);
      await this.#queues.idle();
    } while (this.#away.size > 0);
  }

  async #holdUntilBack(account: AccountId, closed: Promise<void>): Promise<boolean> {
    const held: (() => void)[] = [];
    this.#held.set(account, held);
    const letGo = this.#accounts.holdOnline(account);
    const back = new Deferred<void>();
    const stopWatching = this.#accounts.onChange((change) => {
      if (change.type === "connected" && change.account === account) back.resolve();
    });

    await closed;
    const cameBack = await endsWithin(this.#clock, REDIAL_MS, back.promise);
    stopWatching();
    letGo();
    this.#held.delete(account);
    for (const resubmit of held) resubmit();
    return cameBack;
  }

  #submit(account: AccountId, action: Action, hops: number): Submission<ActionType> {
    const held = this.#held.get(account);
    if (held) return this.#hold(held, { account, action, hops });
    const home = this.#accounts.homeOf(account);
    if (home === undefined || hops >= MAX_HOPS) return this.#queues.submit(account, action);
    return this.#pass(home, { account, action, hops: hops + 1 });
  }

  #hold(held: (() => void)[], { account, action, hops }: Remote): Submission<ActionType> {
    const done = new Deferred<never>();
    if (held.length >= MAX_HELD) done.reject(shedError("send_queue_full", account));
    else held.push(() => this.#submit(account, action, hops).done.then(done.resolve as never, (e) => done.reject(e)));
    return { queued: undefined, done: this.#track(done.promise) };
  }

  #pass(home: PeerId, request: Remote): Submission<ActionType> {
    const queued = new Deferred<void>();
    const done = this.#remote.call(home, request, { timeoutMs: REMOTE_TIMEOUT_MS, onProgress: queued.resolve }).then(
      (result) => {
        queued.resolve();
        return result;
      },
      ({ code = "unknown_outcome", message }) => {
        const ofCall = CODE_OF_CALL[code];
        const error = ofCall
          ? new ActionError(ofCall, `${request.account} is on another worker. ${message}`)
          : new ActionError(code, message);
        // As in a local queue, only a lack of room fails the queueing. Other failures may yet move to another account.
        if (error.code === "queue_full") queued.reject(error);
        else queued.resolve();
        throw error;
      },
    );
    return { queued: queued.promise, done: this.#track(done) };
  }

  #track<T>(done: Promise<T>): Promise<T> {
    const forget = () => this.#away.delete(done);
    this.#away.add(done);
    done.then(forget, forget);
    return mayGoUnheard(done);
  }
}
