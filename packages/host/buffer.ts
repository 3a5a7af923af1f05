import { z } from "zod";
import type { BufferItem, SharedBuffer } from "#coordination";
import type { Tally } from "#telemetry";

export interface BufferTallies {
  readonly appended: Tally;
  readonly unfit: Tally;
}

/** A handle on the latest items under each key. */
export class ReadonlyBuffer<out T> {
  /** @internal */
  readonly shared: SharedBuffer;
  readonly #decode: (json: unknown) => T | undefined;
  /** Each item is decoded once, and every reader gets that one value. */
  readonly #decoded = new WeakMap<BufferItem, T | undefined>();

  constructor(shared: SharedBuffer, decode: (json: unknown) => T | undefined) {
    this.shared = shared;
    this.#decode = decode;
  }

  /** @internal */
  valuesOf(items: readonly BufferItem[]): T[] {
    const values: T[] = [];
    for (const item of items) {
      let value = this.#decoded.get(item);
      if (value === undefined && !this.#decoded.has(item)) {
        value = frozen(this.#decode(JSON.parse(item.data)));
        this.#decoded.set(item, value);
      }
      if (value !== undefined) values.push(value);
    }
    return values;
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

function frozen<T>(value: T): T {
  if (Array.isArray(value) || (value as object | undefined)?.constructor === Object) {
    for (const member of Object.values(Object.freeze(value) as object)) frozen(member);
  }
  return value;
}
