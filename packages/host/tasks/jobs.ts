import { z } from "zod";
import { type ChatId, type Content, type Media, toSegments } from "#chat";
import { callback, checked, duration, durationOrZero, fitted, plainName, schema } from "#checks";
import { type Attempt, Job, type JobDefinition, type Origin } from "#jobs";
import type { Slot } from "#lanes";
import type { Outgoing } from "#outbound";
import type { RunSkill } from "#skills";
import { Deferred } from "#time";
import { runPluginCode } from "../confinement.ts";
import type { Handler, SendOptions, Sent } from "../context-api.ts";
import { LaneContext } from "../lane-context.ts";
import type { Audience } from "../languages.ts";
import type { Owner } from "../services.ts";
import type { StateOwner } from "../state.ts";
import { lazySending, type UnitOfWork, usesOutbox } from "../work.ts";
import type { JobContext } from "./job-api.ts";

const jobOptions = z.strictObject({
  payload: schema.default(z.undefined("Declare a `payload` schema for the job")),
  checkpoint: schema.default(z.unknown()),
  concurrency: z.int().min(1).max(1000).default(1),
  retry: z
    .strictObject({
      times: z.int().min(0).max(1000).default(4),
      delay: durationOrZero.default(1000),
      when: callback<(error: unknown) => boolean>().optional(),
    })
    .prefault({}),
  timeout: duration.optional(),
});

/** A plugin's job, with everything needed to run it. */
export function hostJob(owner: Owner, name: string, given: object, handler: Handler<JobContext>): JobDefinition {
  const fullName = `${owner.name}.${checked(plainName, name, `the job name ${JSON.stringify(name)}`)}`;
  const { payload, checkpoint, concurrency, retry, timeout } = checked(jobOptions, given, `the job "${fullName}"`);
  if (typeof handler !== "function")
    throw new TypeError(`The last argument of the job "${fullName}" must be a function.`);
  const checkSaved = (saved: unknown) => fitted(checkpoint, saved, `The checkpoint of the job "${fullName}"`);
  return {
    job: new Job(fullName, payload),
    concurrency,
    retries: retry.times,
    retryDelayMs: retry.delay,
    isWorthRetrying: retry.when ?? (() => true),
    timeoutMs: timeout,
    prepare(attempt, parsed) {
      const ctx = new AttemptContext(owner, attempt, parsed, checkSaved);
      return () => runPluginCode(attempt.pretend, () => handler(ctx));
    },
  };
}

/** A job has its own concurrency, so it takes no slot in a lane. */
class NoSlot implements Slot {
  readonly #attempt: Attempt;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
  }

  // A signal is costly, and is made when it is first read.
  get signal() {
    return this.#attempt.signal;
  }

  pause<T>(waiting: Promise<T>) {
    return waiting;
  }
}

class AttemptContext extends LaneContext implements JobContext {
  readonly #attempt: Attempt;
  readonly #checkSaved: (saved: unknown) => unknown;
  readonly payload: unknown;
  saved: unknown;

  constructor(owner: Owner, attempt: Attempt, payload: unknown, checkSaved: (saved: unknown) => unknown) {
    const log = owner.log.child({ job: attempt.id });
    super({ ...owner, log, work: jobWork(attempt, owner) }, new NoSlot(attempt), "storage");
    this.#attempt = attempt;
    this.#checkSaved = checkSaved;
    this.payload = payload;
    const { saved } = attempt;
    this.saved = saved === undefined ? undefined : checkSaved(saved);
  }

  get id() {
    return this.#attempt.id;
  }

  get attempt() {
    return this.#attempt.number;
  }

  get chat() {
    return this.#attempt.origin?.chat;
  }

  get user() {
    return this.#attempt.origin?.person;
  }

  get account() {
    return this.#attempt.origin?.account;
  }

  override get run(): RunSkill {
    const run = super.run;
    return (skill, input, options) => run(skill, input, { ...options, job: options?.job ?? this.id });
  }

  async checkpoint(saved: unknown): Promise<void> {
    const parsed = this.#checkSaved(saved);
    await this.#attempt.checkpoint(saved);
    this.saved = parsed;
  }

  progress(content: Content): void {
    this.#attempt.report(content);
  }

  async reply(content: Content): Promise<Sent> {
    if (this.chat) return this.send(this.chat, content);
    throw new Error("This job was enqueued outside any chat, so there is none to reply to. Use `send`.");
  }

  override async send(chat: ChatId, content: Content, options: SendOptions = {}): Promise<Sent> {
    if (options.account || options.candidates) return super.send(chat, content, options);
    return this.queue({ chat, segments: toSegments(content), from: this.#attempt.senderFor(chat) });
  }

  download(media: Media, options?: { maxBytes?: number }): Promise<Uint8Array> {
    return this.act("download", { media, ...options });
  }

  protected override defaults(): StateOwner {
    return this.#attempt.origin ?? {};
  }

  protected override audience(): Audience {
    return { ...this.defaults(), language: this.#attempt.origin?.languages[0] };
  }

  protected override async origin(): Promise<Origin | undefined> {
    return this.#attempt.origin;
  }
}

function jobWork(attempt: Attempt, { work: immediate, services }: Owner): UnitOfWork {
  const stage: UnitOfWork["stage"] = async (fill) => fill(attempt.unit);
  return {
    claimant: attempt.id,
    read: async (key) => (await attempt.settledUnit()).read(key),
    update: async (key, change) => (await attempt.settledUnit()).update(key, change),
    send(request: Outgoing) {
      const posted = attempt.send(request);
      const committed = new Deferred<void>();
      attempt.unit.afterCommit(committed.resolve);
      return lazySending(undefined, () => committed.promise.then(() => attempt.outcomeOf(posted)));
    },
    recall: (account, action) =>
      usesOutbox(account)
        ? stage((unit) => services.outbox.put(unit, account, action))
        : immediate.recall(account, action),
    stage,
    flush: () => attempt.flush(),
  };
}
