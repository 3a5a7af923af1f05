import type { Instruments } from "#telemetry";
import { backoffMs, type Cancel, endsWithin } from "#time";
import type { Running } from "./running.ts";

const BACKOFF = { firstMs: 100, mostMs: 10_000 };
/** A run this long counts as healthy, and the delays start again from the first. */
const STEADY_MS = 30_000;

interface ChildSpec<Run extends Running> {
  readonly name: string;
  /** How long it may take to stop before it is killed. */
  readonly stopMs: number;
  launch(): Run;
}

/** Keeps a program running. Only a failure of its very first start is final. */
export class Child<Run extends Running = Running> {
  readonly #spec: ChildSpec<Run>;
  readonly #instruments: Instruments;
  #run: Run | undefined;
  #stopped = false;
  #hasServed = false;
  #failures = 0;
  #cancelRestart: Cancel | undefined;
  #halting: Run | undefined;

  constructor(spec: ChildSpec<Run>, instruments: Instruments) {
    this.#spec = spec;
    this.#instruments = instruments;
  }

  get name(): string {
    return this.#spec.name;
  }

  /** Undefined between runs. */
  get run(): Run | undefined {
    return this.#run;
  }

  async start(): Promise<void> {
    const startedAt = this.#instruments.clock.now();
    const run = this.#spec.launch();
    this.#run = run;
    void run.ended.then((how) => {
      this.#run = undefined;
      if (this.#hasServed && this.#halting !== run) this.#startLater(how, startedAt);
    });
    await run.ready;
    this.#hasServed = true;
  }

  /** Rejects if the new run fails to start, though it goes on trying. */
  async restart(): Promise<void> {
    await this.#halt();
    if (!this.#stopped) await this.start();
  }

  stop(): Promise<void> {
    this.#stopped = true;
    return this.#halt();
  }

  async #halt(): Promise<void> {
    const { clock, log } = this.#instruments;
    const run = this.#run;
    this.#cancelRestart?.();
    if (!run) return;
    this.#halting = run;
    run.askToStop();
    if (await endsWithin(clock, this.#spec.stopMs, run.ended)) return;
    log.warn(`${this.name} did not stop within ${this.#spec.stopMs / 1000} s and is killed`);
    run.child.kill("SIGKILL");
    await run.ended;
  }

  #startLater(how: string, startedAt: number): void {
    const { clock, log } = this.#instruments;
    if (clock.now() - startedAt >= STEADY_MS) this.#failures = 0;
    const delayMs = backoffMs(BACKOFF, ++this.#failures);
    log.warn(`${this.name} ${how}. Starting it again in ${delayMs / 1000} s`);
    this.#cancelRestart = clock.after(delayMs, () =>
      this.start().then(
        () => log.info(`${this.name} is back`),
        ({ message }) => this.#stopped || log.error(message),
      ),
    );
  }
}
