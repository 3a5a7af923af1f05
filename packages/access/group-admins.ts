import { type ChatEvent, isGroup, platformOf, type Role, withoutTopic } from "#chat";
import { type Clock, ExpiringMap } from "#time";

const REMEMBERED_MS = 10_000;

export type AskRole = (event: ChatEvent) => Promise<Role>;

/** Whether the person of an event is an admin of its group. */
export class GroupAdmins {
  readonly #ask: AskRole;
  readonly #answers: ExpiringMap<string, Promise<boolean>>;

  constructor(ask: AskRole, clock: Clock) {
    this.#ask = ask;
    this.#answers = new ExpiringMap(clock, 1000);
  }

  /** Undefined when the event does not tell: a notice, a request, or nearly any message on Telegram. */
  tells(event: ChatEvent): boolean | undefined {
    if (!isGroup(event.chat)) return false;
    if (event.kind !== "message") return undefined;
    if (event.role === "admin" || event.role === "owner") return true;
    return platformOf(event.chat) === "tg" ? undefined : false;
  }

  /** Someone whom the platform cannot vouch for is no admin. */
  ask(event: ChatEvent): Promise<boolean> {
    const key = `${withoutTopic(event.chat)} ${event.user}`;
    let answer = this.#answers.get(key);
    if (!answer) {
      answer = this.#ask(event)
        .then(
          (role) => role === "admin" || role === "owner",
          () => undefined,
        )
        .then((isAdmin) => {
          // Only a no is kept, so that a demotion holds at once and nobody else can make the account ask and ask.
          if (isAdmin !== false) this.#answers.delete(key);
          return isAdmin === true;
        });
      this.#answers.set(key, answer, REMEMBERED_MS);
    }
    return answer;
  }
}
