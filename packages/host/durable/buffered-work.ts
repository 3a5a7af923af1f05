import { type AccountId, type Action, ActionError } from "#chat";
import type { Outgoing, Sending } from "#outbound";
import type { Ticket, Unit } from "#queues";
import type { StateKey } from "#storage";
import { Deferred } from "#time";
import { lazySending, post, type UnitOfWork, usesOutbox, type WorkServices } from "../work.ts";

/** What a handler's calls saw, in order for each kind of call and state key. */
export type Journal = Record<string, unknown[]>;

/** False for a send that leaves from memory. */
type Posted = Ticket | false;

interface Try {
  readonly claimant: string;
  /** Of what earlier tries have committed. */
  readonly journal: Journal | undefined;
  /** Commits `unit` and `journal` while the handler waits. */
  checkpoint(): Promise<void>;
}

const undone = () =>
  new ActionError("unknown_outcome", "This run of the handler is over, and what it had not committed is dropped.");

/**
 * One try of one handler on durable input. Its effects wait in `unit`. Calls that an earlier try has committed are
 * answered from the journal as they were then, and have no effect.
 */
export class BufferedWork implements UnitOfWork {
  readonly unit: Unit;
  readonly claimant: string;
  readonly journal: Journal;
  readonly #services: WorkServices;
  readonly #immediate: UnitOfWork;
  readonly #checkpoint: () => Promise<void>;
  /** How many calls of each name this try has made. */
  readonly #calls: Record<string, number> = {};
  readonly #pending: Promise<unknown>[] = [];
  /** For each send, whether it was committed. */
  readonly #sends: Deferred<boolean>[] = [];
  /** The latest checkpoint. Until it is through, the database does not show what the unit has let go of. */
  #flushed: Promise<void> = Promise.resolve();
  /** Once the handler has ended: whether its work was committed. */
  #verdict: Promise<boolean> | undefined;

  constructor(services: WorkServices, immediate: UnitOfWork, { claimant, journal, checkpoint }: Try) {
    this.unit = services.queues.unit();
    this.claimant = claimant;
    this.journal = journal ? structuredClone(journal) : {};
    this.#services = services;
    this.#immediate = immediate;
    this.#checkpoint = checkpoint;
  }

  read(key: StateKey): Promise<unknown> {
    if (this.#verdict) return this.#immediate.read(key);
    const call = this.#call(nameOf(key));
    if (call.replayed) return Promise.resolve(revive(call.seen));
    const read = this.#flushed.then(() => this.unit.read(key));
    return this.#track(read.then((value) => call.note(JSON.stringify(value) ?? "", value)));
  }

  async update(key: StateKey, change: (current: unknown) => unknown): Promise<unknown> {
    if (this.#verdict) return this.#late(() => this.#immediate.update(key, change));
    const call = this.#call(nameOf(key));
    if (call.replayed) return change(revive(call.seen));
    const noting = (value: unknown) => change(call.note(JSON.stringify(value) ?? "", value));
    return this.#track(this.#flushed.then(() => this.unit.update(key, noting)));
  }

  send(request: Outgoing): Sending {
    if (this.#verdict) {
      const late = this.#late(() => this.#immediate.send(request));
      const queued = late.then((sending) => sending.queued);
      return lazySending(queued, async () => (await late).delivered);
    }
    const { outbound, outbox } = this.#services;
    const call = this.#call("send");
    if (call.replayed) return lazySending(undefined, () => this.#deliveryOf(call.seen as Posted));

    const account = outbound.senderFor(request);
    const ticket: Posted = usesOutbox(account) && post(outbox, this.unit, account, request);
    call.note(ticket, undefined);
    const committed = new Deferred<boolean>();
    let left: Sending | undefined;
    this.#sends.push(committed);
    this.unit.afterCommit(() => {
      committed.resolve(true);
      if (!ticket) left = outbound.send(request);
    });
    return lazySending(undefined, async () => {
      if (!(await committed.promise)) throw undone();
      return left?.delivered ?? this.#deliveryOf(ticket);
    });
  }

  recall(account: AccountId, action: Action<"recall">): Promise<unknown> {
    if (!usesOutbox(account)) return this.#immediate.recall(account, action);
    return this.stage((unit) => this.#services.outbox.put(unit, account, action));
  }

  async stage(fill: (unit: Unit) => void): Promise<void> {
    if (this.#verdict) return this.#late(() => this.#immediate.stage(fill));
    const call = this.#call("stage");
    if (!call.replayed) call.note(true, fill(this.unit));
  }

  async flush(): Promise<void> {
    while (this.#pending.length > 0) await Promise.allSettled(this.#pending);
    if (!this.#verdict && !this.unit.isEmpty) this.#flushed = this.#checkpoint();
    await this.#flushed;
  }

  /**
   * The handler has ended. Resolves when the calls that it left running have too. Whatever it calls from now on
   * happens at once if `verdict` comes true, and not at all otherwise.
   */
  close(verdict: Promise<boolean>): Promise<unknown> | undefined {
    this.#verdict = verdict;
    for (const send of this.#sends) void verdict.then(() => send.resolve(false));
    return this.#pending.length > 0 ? Promise.allSettled(this.#pending) : undefined;
  }

  #call(name: string) {
    const index = this.#calls[name] ?? 0;
    this.#calls[name] = index + 1;
    const notes = this.journal[name] ?? [];
    this.journal[name] = notes;
    const seen = notes[index];
    const note = <T>(what: unknown, result: T): T => {
      notes[index] = what;
      return result;
    };
    return { replayed: seen !== undefined, seen, note };
  }

  #track<T>(call: Promise<T>): Promise<T> {
    const done = () => this.#pending.splice(this.#pending.indexOf(call), 1);
    this.#pending.push(call);
    call.then(done, done);
    return call;
  }

  async #late<T>(effect: () => T): Promise<Awaited<T>> {
    if (!(await this.#verdict)) throw undone();
    return await effect();
  }

  async #deliveryOf(ticket: Posted) {
    if (!ticket)
      throw new ActionError("unknown_outcome", "The message was handed over, and what became of it is lost.");
    return this.#services.outbox.resultOf(ticket);
  }
}

const nameOf = ({ plugin, name, scope }: StateKey) => `${plugin}\n${name}\n${scope}`;
const revive = (json: unknown): unknown => (json === "" ? undefined : JSON.parse(json as string));
