import type { Message } from "#chat";
import { type Claims, CoordinationError, LocalClaims } from "#coordination";
import { isAddressed, type Line } from "#dispatch";
import type { Clock } from "#time";
import { isChoiceLike, isCommandLike, isMenuPress } from "./input.ts";
import { isNumbered, type Shown } from "./session.ts";

type Listener = Pick<Message, "chat" | "user">;

/** `choices` are numbers and commands. `anything` is held besides, while a step expects text or a file. */
const claimOf = (what: "choices" | "anything", { chat, user }: Listener) => `menu/${what}/${chat}/${user}`;

/**
 * Tells from memory which messages a menu may want, so that the rest cost no query. The session has the last word, so
 * too many are harmless. Numbered text is known by claims, which every worker mirrors. Buttons must be known after any
 * crash or retry, so for them only the message itself is looked at.
 */
export class Listening {
  readonly #fleet: Claims;
  /** For when the fleet cannot keep a claim. */
  readonly #here: Claims;
  readonly #clock: Clock;
  readonly #turns = new Map<string, number>();

  constructor(fleet: Claims, clock: Clock) {
    this.#fleet = fleet;
    this.#here = new LocalClaims(clock);
    this.#clock = clock;
  }

  mayWant(line: Line): boolean {
    const { message, text } = line;
    if (message.pressed !== undefined) return isMenuPress(message);
    if (!isNumbered(message.chat)) return isAddressed(line) || isCommandLike(text);
    const anything = claimOf("anything", message);
    if (this.#turns.has(anything) || this.#isHeld(anything)) return true;
    return (isChoiceLike(text) || isCommandLike(text)) && this.#isHeld(claimOf("choices", message));
  }

  /** What the next step expects is not known until `turn` ends, and a quick typist has answered it by then. */
  async during(listener: Listener, turn: () => Promise<void>): Promise<void> {
    const key = claimOf("anything", listener);
    this.#turns.set(key, (this.#turns.get(key) ?? 0) + 1);
    try {
      await turn();
    } finally {
      const left = (this.#turns.get(key) ?? 1) - 1;
      if (left > 0) this.#turns.set(key, left);
      else this.#turns.delete(key);
    }
  }

  /** Listens for what is `shown`, for as long as it says. */
  async follow(listener: Listener, shown: Shown | undefined): Promise<void> {
    const ms = (shown?.until ?? 0) - this.#clock.wall();
    const wantsAnything = shown !== undefined && (shown.text || shown.files.length > 0);
    await Promise.all([
      this.#hold(claimOf("choices", listener), ms),
      this.#hold(claimOf("anything", listener), wantsAnything ? ms : 0),
    ]);
  }

  #isHeld(name: string): boolean {
    return (this.#fleet.holderOf(name) ?? this.#here.holderOf(name)) !== undefined;
  }

  async #hold(name: string, ms: number): Promise<void> {
    try {
      await hold(this.#fleet, name, ms);
      await hold(this.#here, name, 0);
    } catch (error) {
      if (!(error instanceof CoordinationError)) throw error;
      await hold(this.#here, name, ms);
    }
  }
}

async function hold(claims: Claims, name: string, ms: number): Promise<void> {
  const held = claims.holderOf(name) !== undefined;
  if (ms <= 0) {
    if (held) await claims.release(name, "");
  } else if (!(held && (await claims.renew(name, "", ms)))) await claims.take(name, "", ms);
}
