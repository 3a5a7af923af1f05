import { hash } from "node:crypto";
import { z } from "zod";
import { checked, durationOrZero } from "#checks";
import type { BufferLimits, Coordination, SharedBuffer } from "#coordination";
import type { Instruments, Tally } from "#telemetry";
import { lifetime } from "../matcher.ts";
import type { Services } from "../services.ts";
import { type BufferTallies, NamedBuffer } from "./buffer.ts";
import { Cooldowns, takeAgain } from "./cooldowns.ts";
import { History } from "./history.ts";
import { type HeldLock, Locks } from "./locks.ts";
import { Quotas } from "./quotas.ts";

const LONGEST_PLAIN_NAME = 200;

const claimOptions = z.strictObject({ expires: lifetime });

const lockOptions = z.strictObject({
  expires: lifetime.prefault("30s"),
  wait: durationOrZero.prefault("10s"),
});

const bufferOptions = z.strictObject({
  items: z.int().min(1).max(1000).default(100),
  keys: z.int().min(1).max(100_000).default(10_000),
  expires: lifetime.pipe(z.number().min(1000)).prefault("1d"),
});

/** What plugins share across the fleet, each under its own name. */
export class Sharing {
  readonly cooldowns: Cooldowns;
  readonly quotas: Quotas;
  readonly history: History;
  readonly #coordination: Coordination;
  readonly #locks: Locks;
  readonly #buffers = new Map<string, SharedBuffer>();
  readonly #claimed: (outcome: "won" | "lost") => Tally;
  readonly #tallies: (buffer: string) => BufferTallies;

  constructor({ coordination, storage }: Pick<Services, "coordination" | "storage">, instruments: Instruments) {
    const { metrics } = instruments;
    const appends = metrics.counterBy("buffer_appends_total", "Items appended to buffers", "buffer");
    this.#coordination = coordination;
    this.#locks = new Locks(coordination.claims, instruments);
    this.#claimed = metrics.counterBy("plugin_claims_total", "Claims that plugins made", "outcome");
    this.#tallies = (buffer) => ({ appended: appends(buffer), unfit: metrics.dropped("buffer_item_unfit") });
    this.cooldowns = new Cooldowns(coordination.claims, instruments);
    this.quotas = new Quotas(storage, instruments);
    this.history = new History((limits) => this.#open("history", limits), this.#tallies("history"), instruments);
    metrics.gauge("claims_held", "The fleet's claims, locks, cooldowns and activities", () =>
      coordination.claims.count(),
    );
    metrics.gaugeBy("buffer_bytes", "Buffers' items in this process's memory", "buffer", () =>
      Object.fromEntries(Array.from(this.#buffers, ([name, buffer]) => [name, buffer.bytes()])),
    );
  }

  async claim(plugin: string, name: string, options: unknown, holder: string): Promise<boolean> {
    const { expires } = checked(claimOptions, options, "a claim");
    const won = await takeAgain(
      this.#coordination.claims,
      `claim/${plugin}/${bounded(name, "A claim's name")}`,
      holder,
      expires,
    );
    this.#claimed(won ? "won" : "lost").add();
    return won;
  }

  lock(plugin: string, name: string, options: unknown, cancelled: AbortSignal | undefined): Promise<HeldLock> {
    const terms = checked(lockOptions, options, "a lock");
    return this.#locks.acquire(`lock/${plugin}/${bounded(name, "A lock's name")}`, terms, cancelled);
  }

  buffer<T>(plugin: string, name: string, schema: z.ZodType<T>, options: unknown): NamedBuffer<T> {
    const id = `${plugin}/${bounded(name, "A buffer's name")}`;
    const { items, keys, expires } = checked(bufferOptions, options, `buffer "${name}"`);
    if (typeof schema?.safeParse !== "function") throw new TypeError(`Buffer "${name}" needs a schema for its items.`);
    return new NamedBuffer(name, schema, this.#open(id, { items, keys, ageMs: expires }), this.#tallies(id));
  }

  #open(name: string, limits: BufferLimits): SharedBuffer {
    const buffer = this.#coordination.buffers.open(name, limits);
    this.#buffers.set(name, buffer);
    return buffer;
  }
}

/** Names are often made of users' text, and a long one must not be kept whole. No short name equals the result. */
export function bounded(name: unknown, subject: string): string {
  if (typeof name !== "string") throw new TypeError(`${subject} must be a string, not ${typeof name}.`);
  if (name.length <= LONGEST_PLAIN_NAME) return name;
  return name.slice(0, LONGEST_PLAIN_NAME) + hash("sha256", JSON.stringify(name), "base64url");
}
