import { type ChatId, type Content, type Segment, toSegments } from "#chat";
import { builtIn } from "#i18n";
import { checkMessage, type Delivered, type From, type Outgoing } from "#outbound";
import type { Item, Queues, Unit } from "#queues";
import type { Instruments } from "#telemetry";
import type { Envelope, Origin } from "./job.ts";
import type { Kind, Post, Posted } from "./post.ts";
import { Progress } from "./progress.ts";
import type { JobSettings } from "./settings.ts";

/** What a job's row keeps between tries. */
export interface Ledger {
  readonly saved: unknown;
  /** The process that is running it. Another that finds this set knows that one to have died. */
  readonly runner?: string;
  /** In a row, with no checkpoint between. */
  readonly crashes?: number;
}

export interface Workshop extends Instruments {
  readonly settings: JobSettings;
  readonly queues: Queues;
  readonly post: Post;
  /** This run of this process. */
  readonly runner: string;
}

/** One try at a job, as its code sees it. What it changes and sends waits in `unit` for a checkpoint or its end. */
export class Attempt {
  readonly id: string;
  readonly origin: Origin | undefined;
  readonly pretend: boolean;
  /** From 1. */
  readonly number: number;
  readonly #item: Item<Envelope, Ledger>;
  readonly #workshop: Workshop;
  readonly #startedAt: number;
  readonly #cutting = new AbortController();
  /** Made by the first report, as most jobs have none. */
  #progress: Progress | undefined;
  #reporting = true;
  #saved: unknown;
  #committing: Promise<void> = Promise.resolve();
  #over = false;

  constructor(item: Item<Envelope, Ledger>, workshop: Workshop) {
    const { id, origin } = item.payload;
    this.id = id;
    this.origin = origin;
    this.pretend = item.payload.pretend === true;
    this.number = item.attempts + 1;
    this.#item = item;
    this.#workshop = workshop;
    this.#saved = item.progress?.saved;
    this.#startedAt = workshop.clock.now();
  }

  get signal(): AbortSignal {
    return this.#cutting.signal;
  }

  get saved(): unknown {
    return structuredClone(this.#saved);
  }

  get unit(): Unit {
    this.#demandOpen();
    return this.#item.unit;
  }

  /** For state: until a checkpoint is through, the database does not show what the unit has let go of. */
  async settledUnit(): Promise<Unit> {
    await this.#committing;
    return this.unit;
  }

  /** Commits the unit. If this rejects, the try is void. */
  async checkpoint(saved: unknown): Promise<void> {
    this.#demandOpen();
    const copy = structuredClone(saved);
    this.#committing = this.#item.checkpoint({ saved: copy, runner: this.#workshop.runner });
    this.#committing.catch((error) => this.cut(error));
    this.#saved = copy;
    await this.#committing;
  }

  /** Commits the unit, so that its messages can leave. */
  async flush(): Promise<void> {
    await (this.#over || this.#item.unit.isEmpty ? this.#committing : this.checkpoint(this.#saved));
  }

  /** The account that was asked speaks in the chat where it was asked. Elsewhere the fleet chooses. */
  senderFor(chat: ChatId): From {
    return chat === this.origin?.chat ? { preferred: this.origin.account } : { candidates: undefined };
  }

  send(message: Outgoing, kind: Kind = "message"): Posted {
    return this.#workshop.post.add(this.unit, message, kind);
  }

  /** For a message that has been committed. */
  outcomeOf(posted: Posted): Promise<Delivered> {
    return this.#workshop.post.outcomeOf(posted, this.signal);
  }

  report(content: Content): void {
    const segments = toSegments(content);
    if (!this.origin) return;
    checkMessage(this.#panel(segments));
    if (!this.#reporting) return;
    const workshop = this.#workshop;
    const show = async (segments: Segment[], signal: AbortSignal) =>
      workshop.post.outcomeOf(await this.#showNow(segments, "progress"), signal);
    this.#progress ??= new Progress(this.origin.chat, show, workshop.settings, workshop, this.#startedAt);
    this.#progress.report(segments);
  }

  /** Built-in text, in the language of whoever asked. */
  say(id: string, variables?: Record<string, string | number>): string {
    return builtIn().translator(this.origin?.languages ?? [])(id, variables);
  }

  /** Puts a last word in the place of the progress, as a new message, so that it is noticed. */
  async conclude(content: Content): Promise<void> {
    await this.#endReports();
    if (this.origin) this.send(this.#panel(toSegments(content), true));
  }

  cut(reason: Error): void {
    this.#cutting.abort(reason);
  }

  /** The job has returned. */
  async finish(): Promise<void> {
    const left = await this.#endReports();
    if (left) this.send(this.#panel(left), "progress");
    this.#over = true;
  }

  /** The job has thrown or been cut short. Whoever was watching its progress is told if no try will follow. */
  async abandon(reason: Error, { forGood }: { forGood: boolean }): Promise<void> {
    this.#over = true;
    this.cut(reason);
    await this.#endReports();
    this.#item.unit.clear();
    await this.#item.checkpoint({ saved: this.#saved });
    if (!forGood || !this.#progress) return;
    await this.#showNow(toSegments(this.say("oxherd-job-failed")), "message").catch((err) =>
      this.#workshop.log.warn({ err }, "A chat was not told that its job has failed"),
    );
  }

  #endReports(): Promise<Segment[] | undefined> | undefined {
    this.#reporting = false;
    return this.#progress?.close();
  }

  async #showNow(segments: Segment[], kind: Kind): Promise<Posted> {
    const { queues, post } = this.#workshop;
    const unit = queues.unit();
    const posted = post.add(unit, this.#panel(segments), kind);
    await queues.commit(unit);
    return posted;
  }

  #panel(segments: Segment[], fresh = false): Outgoing {
    const { chat } = this.origin as Origin;
    return { chat, segments, from: this.senderFor(chat), panel: { key: `job ${this.id}`, fresh } };
  }

  #demandOpen(): void {
    if (this.#over) throw new Error("This try at the job is over. Await all that a job starts, and heed its signal.");
  }
}
