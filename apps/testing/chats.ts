import {
  type AccountId,
  type ChatId,
  type Content,
  type Request,
  type Role,
  type Segment,
  textOf,
  type UserId,
} from "#chat";
import type { Line, Sandbox } from "#sandbox";
import { type Duration, toMs } from "#time";
import type { Cast, Who } from "./cast.ts";

/** A message that the fleet has sent, or edited. */
export interface Reply {
  readonly by: AccountId;
  readonly text: string;
  /** The labels, row by row. */
  readonly buttons: string[][];
  readonly segments: readonly Segment[];
}

/** What a chat needs of its fleet. */
export interface Stage {
  readonly sandbox: Sandbox;
  readonly cast: Cast;
  repliesIn(chat: ChatId): readonly Reply[];
  /** Does something, and waits for all that follows from it. */
  step(act: () => unknown): Promise<void>;
  /** Waits in real time, and tells whether it came true. */
  until(isTrue: () => boolean): Promise<boolean>;
}

interface SayOptions {
  /** Quotes the fleet's latest message here. */
  readonly quote?: boolean;
}

const buttonsOf = (segments: readonly Segment[]) => segments.flatMap((one) => (one.type === "buttons" ? one.rows : []));

export function replyOf(by: AccountId, segments: readonly Segment[]): Reply {
  const buttons = buttonsOf(segments).map((row) => row.map(({ label }) => label));
  return { by, text: textOf(segments), buttons, segments };
}

/** Each step resolves to the texts that the fleet has sent to the chat since the last were read. */
abstract class TestChat {
  readonly id: ChatId;
  protected readonly stage: Stage;
  #read = 0;

  constructor(id: ChatId, stage: Stage) {
    this.id = id;
    this.stage = stage;
  }

  /** All that the fleet has sent here. */
  get replies(): readonly Reply[] {
    return this.stage.repliesIn(this.id);
  }

  get last(): Reply {
    const reply = this.replies.at(-1);
    if (reply) return reply;
    throw new Error(`The fleet has sent nothing to ${this.id}.`);
  }

  /** The unread texts. With a count, it first waits for that many. */
  async texts(count = 0): Promise<string[]> {
    const came = await this.stage.until(() => this.replies.length - this.#read >= count);
    const texts = this.replies.slice(this.#read).map(({ text }) => text);
    this.#read += texts.length;
    if (came) return texts;
    throw new Error(`Waited for ${count} messages in ${this.id}, and got ${JSON.stringify(texts)}.`);
  }

  protected async step(act: (sandbox: Sandbox) => unknown): Promise<string[]> {
    await this.stage.step(() => act(this.stage.sandbox));
    return this.texts();
  }

  protected speak(user: UserId, content: Content, { quote, to }: SayOptions & { to?: AccountId }): Promise<string[]> {
    return this.step((sandbox) => {
      const quotes = quote ? this.#fleetsLines().at(-1)?.number : undefined;
      if (quote && quotes === undefined) throw new Error(`The fleet has sent nothing to quote in ${this.id}.`);
      sandbox.say(this.id, user, content, { quotes, to });
    });
  }

  protected pressAs(user: UserId, label: string): Promise<string[]> {
    return this.step((sandbox) => {
      const shown = this.#fleetsLines().flatMap(({ number, segments }) =>
        buttonsOf(segments)
          .flat()
          .flatMap((button) => ("text" in button ? { number, ...button } : [])),
      );
      const button = shown.findLast((one) => one.label === label);
      const labels = JSON.stringify([...new Set(shown.map((one) => one.label))]);
      if (!button) throw new Error(`No message in ${this.id} has the button "${label}". There are ${labels}.`);
      sandbox.press(button.number, user, button.text);
    });
  }

  #fleetsLines(): Line[] {
    const { sandbox } = this.stage;
    return sandbox.transcript.lines(this.id).filter((line) => sandbox.conditionOf(line.sender) && !line.recalled);
  }
}

export class TestGroup extends TestChat {
  readonly #known = new Set<UserId>();

  say(who: Who, content: Content, options: SayOptions = {}): Promise<string[]> {
    return this.speak(this.#member(who), content, options);
  }

  /** Presses the latest button with this label. */
  press(who: Who, label: string): Promise<string[]> {
    return this.pressAs(this.#member(who), label);
  }

  join(who: Who): Promise<string[]> {
    return this.step((sandbox) => sandbox.join(this.id, this.stage.cast.id(who)));
  }

  /** With `by`, it is a kick. */
  leave(who: Who, { by }: { by?: Who } = {}): Promise<string[]> {
    const operator = by === undefined ? undefined : this.#member(by);
    return this.step((sandbox) => sandbox.leave(this.id, this.#member(who), operator));
  }

  /** Zero lifts the mute. */
  mute(who: Who, duration: Duration): Promise<string[]> {
    return this.step((sandbox) => sandbox.mute(this.id, this.#member(who), toMs(duration) / 1000));
  }

  setRole(who: Who, role: Role): Promise<string[]> {
    return this.step((sandbox) => sandbox.setRole(this.id, this.#member(who), role));
  }

  poke(who: Who, target: Who): Promise<string[]> {
    return this.step((sandbox) => sandbox.notify(this.id, this.#member(target), { type: "poked" }, this.#member(who)));
  }

  /** The first account is asked. */
  request(who: Who, type: Exclude<Request["type"], "friend">, comment?: string): Promise<string[]> {
    const { cast } = this.stage;
    return this.step((sandbox) => sandbox.request(cast.accounts[0], this.id, cast.id(who), type, comment));
  }

  /** A person who has not been seen here yet was a member all along. */
  #member(who: Who): UserId {
    const { sandbox, cast } = this.stage;
    const id = cast.id(who);
    const seats = sandbox.group(this.id)?.seats;
    if (!this.#known.has(id) && !seats?.has(id) && !sandbox.conditionOf(id)) {
      seats?.set(id, { role: "member", mutedUntil: 0 });
    }
    this.#known.add(id);
    return id;
  }
}

export class TestPrivateChat extends TestChat {
  readonly #person: UserId;

  constructor(id: ChatId, stage: Stage, person: UserId) {
    super(id, stage);
    this.#person = person;
  }

  /** To the first account, unless `to` names another. */
  say(content: Content, options: SayOptions & { readonly to?: AccountId } = {}): Promise<string[]> {
    return this.speak(this.#person, content, { ...options, to: options.to ?? this.stage.cast.accounts[0] });
  }

  press(label: string): Promise<string[]> {
    return this.pressAs(this.#person, label);
  }
}
