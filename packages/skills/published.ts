import type { Logger } from "#telemetry";
import { Breaker } from "./breaker.ts";
import type { Definition } from "./definition.ts";
import { Pace } from "./pace.ts";

/** A skill in the catalog, with what this process has learnt about it. */
export class Published {
  readonly name: string;
  readonly definition: Definition;
  readonly plugin: string | undefined;
  readonly timeoutMs: number;
  readonly breaker: Breaker;
  readonly pace = new Pace();
  readonly #parentLog: Logger;
  #log: Logger | undefined;

  constructor(definition: Definition, plugin: string | undefined, defaultTimeoutMs: number, log: Logger) {
    this.name = definition.name;
    this.definition = definition;
    this.plugin = plugin;
    this.timeoutMs = definition.timeout ?? defaultTimeoutMs;
    this.breaker = new Breaker(definition.breaker);
    this.#parentLog = log;
  }

  get log(): Logger {
    this.#log ??= this.#parentLog.child({ plugin: this.plugin, skill: this.name });
    return this.#log;
  }
}
