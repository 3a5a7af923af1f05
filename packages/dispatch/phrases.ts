/** One rule's texts, compared as written. A look-up costs one probe for each distinct length, however many they are. */
export class Phrases {
  readonly #texts: ReadonlySet<string>;
  readonly #initials: ReadonlySet<number>;
  readonly #lengths: readonly number[];

  constructor(texts: readonly string[]) {
    this.#texts = new Set(texts);
    this.#initials = new Set(texts.map((text) => text.charCodeAt(0)));
    this.#lengths = [...new Set(texts.map((text) => text.length))].sort((a, b) => b - a);
  }

  has(text: string): boolean {
    return this.#texts.has(text);
  }

  /** The longest that starts at `from`. */
  opening(text: string, from = 0): string | undefined {
    if (!this.#initials.has(text.charCodeAt(from))) return undefined;
    for (const length of this.#lengths) {
      const part = text.slice(from, from + length);
      if (this.has(part)) return part;
    }
    return undefined;
  }

  /** The longest that ends the text. */
  closing(text: string): string | undefined {
    for (const length of this.#lengths) {
      const part = text.slice(-length);
      if (this.has(part)) return part;
    }
    return undefined;
  }

  /** The first in the text, and of those the longest. */
  within(text: string): string | undefined {
    for (let from = 0; from < text.length; from++) {
      const part = this.opening(text, from);
      if (part !== undefined) return part;
    }
    return undefined;
  }
}
