import { randomUUID } from "node:crypto";
import type { Cancel } from "#time";

/** Is told the lines of the rows, where they are known. A row without a line has undefined. */
type Listener = (lines?: readonly (string | undefined)[]) => void;

/** News of the queues: `+name` for rows added and `-name` for rows removed, in this process or another. */
export class Wakeups {
  /** By this, a process knows its own news when Postgres brings it back. */
  readonly self = randomUUID().slice(0, 8);
  readonly #listeners = new Map<string, Set<Listener>>();

  /** `news` may also be a whole family, such as `-inbox/`. */
  on(news: string, listener: Listener): Cancel {
    const listeners = this.#listeners.get(news) ?? new Set();
    this.#listeners.set(news, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(news);
    };
  }

  tell(news: string, lines?: Parameters<Listener>[0]): void {
    for (const listener of this.#listeners.get(news) ?? []) listener(lines);
    for (const listener of this.#listeners.get(news.slice(0, news.indexOf("/") + 1)) ?? []) listener();
  }

  /** Takes a notification from Postgres. */
  hear(payload: string): void {
    if (!payload.startsWith(this.self)) this.tell(payload.slice(payload.indexOf(" ") + 1));
  }

  /** For when news may have been missed. */
  tellAll(): void {
    for (const listeners of this.#listeners.values()) for (const listener of listeners) listener();
  }
}
