import { z } from "zod";
import type { BufferItem, SharedBuffer } from "#coordination";
import type { Tally } from "#telemetry";

export const recentOptions = z.strictObject({ key: z.string().optional(), last: z.int().min(1).optional() });

export interface BufferTallies {
  readonly appended: Tally;
  readonly unfit: Tally;
}

/** A handle on the latest items under each key. */
export class ReadonlyBuffer<out T> {
  /** Only for the compiler. */
  declare protected readonly item: T;
  /** @internal */
  readonly shared: SharedBuffer;
  readonly #decode: (json: unknown) => T | undefined;

  constructor(shared: SharedBuffer, decode: (json: unknown) => T | undefined) {
    this.shared = shared;
    this.#decode = decode;
  }

  /**
   * Decoded anew for each reader. Kept values would triple a buffer's memory, and lengthen every collection.
   * @internal
   */
  valuesOf(items: readonly BufferItem[]): T[] {
    return items.map(({ data }) => this.#decode(JSON.parse(data))).filter((value) => value !== undefined);
  }
}

/** A buffer of a plugin's own, with items of one shape. */
export class NamedBuffer<in out T> extends ReadonlyBuffer<T> {
  readonly #name: string;
  readonly #schema: z.ZodType<T>;
  readonly #appended: Tally;

  constructor(name: string, schema: z.ZodType<T>, shared: SharedBuffer, { appended, unfit }: BufferTallies) {
    // An item that an older version of the plugin wrote must not make its whole key unreadable.
    super(shared, (json) => {
      const { success, data } = schema.safeParse(json);
      if (!success) unfit.add();
      return data;
    });
    this.#name = name;
    this.#schema = schema;
    this.#appended = appended;
  }

  /** @internal */
  add(key: string, item: T): void {
    const json: string | undefined = JSON.stringify(item);
    // It is checked as it will be read, which also refuses what JSON would change, such as a date.
    const error = json && this.#schema.safeParse(JSON.parse(json)).error;
    if (!json || error) {
      const why = error ? `\n${z.prettifyError(error)}` : "";
      throw new TypeError(`An item of buffer "${this.#name}" must be JSON that fits its schema.${why}`);
    }
    this.shared.append(key, json);
    this.#appended.add();
  }
}
