import { type AccountId, type ChatId, type MessageId, nativeId, type Segment, type UserId } from "#chat";

/** A message as the people in its chat see it. */
export interface Line {
  readonly number: number;
  readonly chat: ChatId;
  readonly sender: UserId;
  /** In a private chat, the account at the other end. */
  readonly account: AccountId | undefined;
  /** Milliseconds since the epoch. */
  readonly time: number;
  /** The number of the line that it quotes. */
  readonly quotes: number | undefined;
  /** The key of the panel that it shows. */
  readonly panel: string | undefined;
  /** Without the quote. */
  segments: readonly Segment[];
  recalled: boolean;
  readonly reactions: string[];
}

/** As on QQ, each account knows a message by an id of its own. */
export const idFor = (account: AccountId, number: number): MessageId => `${nativeId(account)}.${number}`;

/** The latest messages of all chats. */
export class Transcript {
  readonly #limit: number;
  readonly #lines = new Map<number, Line>();
  #count = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** A number that no line will have. */
  skip(): number {
    return ++this.#count;
  }

  add(written: Omit<Line, "number" | "recalled" | "reactions">): Line {
    const line = { ...written, number: this.skip(), recalled: false, reactions: [] };
    this.#lines.set(line.number, line);
    for (const oldest of this.#lines.keys()) {
      if (this.#lines.size <= this.#limit) break;
      this.#lines.delete(oldest);
    }
    return line;
  }

  get(number: number): Line | undefined {
    return this.#lines.get(number);
  }

  /** Nothing, if the id is another account's or names a message elsewhere. */
  knownTo(account: AccountId, chat: ChatId, id: MessageId): Line | undefined {
    const line = this.#lines.get(Number(id.slice(id.lastIndexOf(".") + 1)));
    return line?.chat === chat && id === idFor(account, line.number) ? line : undefined;
  }

  /** The oldest first. */
  lines(chat?: ChatId): Line[] {
    return [...this.#lines.values()].filter((line) => chat === undefined || line.chat === chat);
  }

  clear(): void {
    this.#lines.clear();
  }
}
