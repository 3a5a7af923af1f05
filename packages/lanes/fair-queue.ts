/** A line for each key, served in turn. Its owner sets the limit, and sheds from the `longest` line. */
export class FairQueue<T> {
  /** In the order of their turns. No line is empty. */
  readonly #lines = new Map<string, T[]>();
  #size = 0;

  get size(): number {
    return this.#size;
  }

  push(key: string, item: T): void {
    const line = this.#lines.get(key);
    if (line) line.push(item);
    else this.#lines.set(key, [item]);
    this.#size++;
  }

  /** The first item of the line whose turn it is. Lines in `passOver` keep their place. */
  take(passOver?: ReadonlySet<string>): T | undefined {
    if (this.#size === 0) return undefined;
    for (const [key, line] of this.#lines) {
      if (passOver?.has(key)) continue;
      this.#lines.delete(key);
      if (line.length > 1) this.#lines.set(key, line);
      this.#size--;
      return line.shift();
    }
    return undefined;
  }

  /** Whether the item was there. */
  remove(key: string, item: T): boolean {
    const line = this.#lines.get(key);
    const index = line?.indexOf(item) ?? -1;
    if (!line || index < 0) return false;
    // Emptied even if it goes, as the map's outgrown tables keep it for a while.
    if (index === line.length - 1) line.pop();
    else line.splice(index, 1);
    if (line.length === 0) this.#lines.delete(key);
    this.#size--;
    return true;
  }

  /** Oldest item first. Of equal lines, the one whose turn comes first. */
  longest(): readonly T[] {
    let longest: readonly T[] = [];
    for (const line of this.#lines.values()) if (line.length > longest.length) longest = line;
    return longest;
  }
}
