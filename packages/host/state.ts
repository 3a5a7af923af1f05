import { z } from "zod";
import { type AccountId, type ChatId, isChatId, isUserId, type UserId } from "#chat";
import type { StateKey } from "#storage";

const PARTS = ["account", "chat", "person"] as const;
type Part = (typeof PARTS)[number];

/** What there is one value for: the whole plugin, each chat, person or account, or each pair of these. */
export type StateScope = "plugin" | Part | readonly [Part, Part];

export interface StateOwner {
  readonly account?: AccountId | undefined;
  readonly chat?: ChatId | undefined;
  readonly person?: UserId | undefined;
}

/** A handle on stored values of one shape. */
export class State<out T> {
  /** Only for the compiler. */
  declare protected readonly value: T;
  readonly #plugin: string;
  readonly #parts: readonly Part[];
  readonly #schema: z.ZodType<T>;
  /** Unique in its plugin. */
  readonly name: string;

  constructor(plugin: string, scope: StateScope, schema: z.ZodType<T>, name: string | undefined) {
    const asked: readonly string[] = [scope].flat().filter((part) => part !== "plugin");
    this.#parts = PARTS.filter((part) => asked.includes(part));
    if (this.#parts.length !== asked.length) {
      throw new TypeError(
        `${JSON.stringify(scope)} is not a scope. Use "plugin", or one or two of ${PARTS.join(", ")}.`,
      );
    }
    this.#plugin = plugin;
    this.#schema = schema;
    this.name = [this.#parts.join("+") || "plugin", ...(name === undefined ? [] : [name])].join(":");
    if (!schema.safeParse(undefined).success) {
      throw new TypeError(`State "${this.name}" needs a value to start from: add .default(…) or .optional() to it.`);
    }
  }

  /** @internal */
  keyFor(owner: StateOwner): StateKey {
    const ids = this.#parts.map((part) => {
      const id = owner[part];
      if (part === "chat" ? isChatId(id) : isUserId(id)) return id;
      const example = part === "chat" ? "qq:group:123" : "qq:123";
      throw new TypeError(`State "${this.name}" is kept for each ${part}: pass { ${part}: "${example}" }, not ${id}.`);
    });
    return { plugin: this.#plugin, name: this.name, scope: ids.join(" ") };
  }

  /** @internal */
  check(value: unknown, origin: "stored" | "new"): T {
    const result = this.#schema.safeParse(value);
    if (result.success) return result.data;
    throw new TypeError(
      `The ${origin} value of state "${this.name}" does not fit its schema, so nothing was changed.\n${z.prettifyError(result.error)}`,
    );
  }
}
