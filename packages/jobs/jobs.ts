import { randomUUID } from "node:crypto";
import type { Running } from "#queues";
import type { Instruments } from "#telemetry";
import { backoffMs } from "#time";
import type { Ledger, Workshop } from "./attempt.ts";
import { broadcasting } from "./broadcast.ts";
import type { Envelope } from "./job.ts";
import { Post, type PostPorts } from "./post.ts";
import type { JobSettings } from "./settings.ts";
import { type JobDefinition, supervise } from "./supervise.ts";

const LONGEST_BACKOFF_MS = 3_600_000;

/** The jobs that this process knows how to run. A queue that no process has declared keeps its rows until one does. */
export class Jobs {
  readonly #workshop: Workshop;
  readonly #declared = new Map<string, { readonly definition: JobDefinition; running?: Running }>();
  #started = false;
  #underWay = 0;

  constructor(settings: JobSettings, ports: PostPorts, instruments: Instruments) {
    const post = new Post(ports, instruments.clock);
    this.#workshop = { ...instruments, settings, queues: ports.queues, post, runner: randomUUID() };
    instruments.metrics.gauge("jobs_running", "Jobs that this process is running", () => this.#underWay);
    this.declare(broadcasting(this.#workshop));
  }

  /** Stopping the result withdraws the job, and waits for those of its kind that are running. */
  declare(definition: JobDefinition): Running {
    const { name } = definition.job;
    if (this.#declared.has(name)) throw new Error(`The job "${name}" is declared twice.`);
    const entry: { readonly definition: JobDefinition; running?: Running } = { definition };
    if (this.#started) entry.running = this.#consume(definition);
    this.#declared.set(name, entry);
    return {
      stop: async () => {
        await entry.running?.stop();
        if (this.#declared.get(name) === entry) this.#declared.delete(name);
      },
    };
  }

  /** For when every plugin has loaded, as a job may use any of their skills. Without it, jobs are only enqueued here. */
  start(): void {
    this.#started = true;
    for (const entry of this.#declared.values()) entry.running = this.#consume(entry.definition);
  }

  /** Aborts the running jobs' signals, and gives them a moment. What has not ended is taken up again. */
  async stop(): Promise<void> {
    this.#started = false;
    await Promise.all(Array.from(this.#declared.values(), ({ running }) => running?.stop()));
  }

  #consume(definition: JobDefinition): Running {
    const { job, concurrency, retries, retryDelayMs } = definition;
    const backoff = { firstMs: retryDelayMs, mostMs: Math.max(retryDelayMs, LONGEST_BACKOFF_MS) };
    const options = {
      concurrency,
      attempts: retries + 1,
      backoffMs: (failures: number) => backoffMs(backoff, failures),
    };
    return this.#workshop.queues.consume<Envelope, Ledger>(job.queue, options, (item) => {
      this.#underWay++;
      return supervise(item, definition, this.#workshop).finally(() => this.#underWay--);
    });
  }
}
