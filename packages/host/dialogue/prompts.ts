import type { ChatEvent, Message } from "#chat";
import { CallError, type Channel, type Coordination, type PeerId, type Peers, type Procedure } from "#coordination";
import type { Selected } from "#dispatch";
import { CodedError } from "#errors";
import type { Instruments, Tally } from "#telemetry";
import type { Cancel, Clock } from "#time";
import { barOf } from "../access.ts";
import type { MatchContext } from "../context.ts";
import { type Hosted, hostMatcher } from "../matcher.ts";
import type { Owner } from "../services.ts";
import { isMeantForItself, Offer, type Planned } from "./offer.ts";

const MAX_WAITING = 10_000;
const PASS_ON_MS = 2000;

/** A person in a chat has one question at a time. */
interface Named {
  readonly key: string;
  readonly id: string;
}

/** The answer is held to the same rules as the message that started the handler. */
interface Asker {
  readonly plugin: string;
  readonly permission: Hosted["permission"];
}

/** With no time left, it is over. */
interface Announcement extends Named, Asker {
  readonly leftMs: number;
}

interface Question extends Named, Asker {
  readonly askedAt: PeerId;
  readonly until: number;
  readonly stopTimer: Cancel;
  /** Only in the process where its handler waits. */
  readonly settle: ((answer: Message | undefined) => void) | undefined;
}

const keyOf = ({ chat, user }: ChatEvent) => `${chat} ${user}`;

/**
 * The questions that handlers anywhere in the fleet are waiting on. A handler cannot move, and its chat can, so every
 * process is told of each question and passes the answer on.
 */
export class Prompts {
  readonly #open = new Map<string, Question>();
  /** For each loaded plugin, the matcher that its answers go through. */
  readonly #takers = new Map<string, Hosted>();
  readonly #peers: Peers;
  readonly #announcements: Channel<Announcement>;
  readonly #answers: Procedure<Named & { readonly answer: Message }, boolean>;
  readonly #clock: Clock;
  readonly #refused: Tally;
  #asked = 0;

  constructor({ peers, calls }: Coordination, { clock, metrics }: Instruments) {
    this.#peers = peers;
    this.#clock = clock;
    this.#refused = metrics.dropped("prompts_full");
    this.#announcements = calls.channel("prompts");
    this.#answers = calls.procedure("prompt-answer");
    this.#answers.serve(({ answer, ...named }) => this.#end(named, answer));
    this.#announcements.listen((heard, from) => (heard.leftMs > 0 ? this.#enter(heard, from) : this.#end(heard)));
    peers.onChange((change) => {
      for (const question of this.#open.values()) {
        if (change.type === "gone" && change.worker === question.askedAt) this.#end(question);
        // Whoever was away has missed it.
        else if (question.settle && (change.type === "joined" || change.type === "link")) this.#announce(question);
      }
    });
    metrics.gauge("prompts_waiting", "The fleet's questions that await an answer", () => this.#open.size);
  }

  /** Lets a plugin ask. When that is undone, its questions end unanswered. */
  enrol(owner: Owner): Cancel {
    const { name } = owner;
    // As a passive rule it takes no turn among its person's commands, and as an active part it is claimed.
    const passive = hostMatcher(owner, { kind: "passive" }, { lane: "command" }, () => {});
    const taker: Hosted = { ...passive, part: "active", name: `${name}: answer` };
    this.#takers.set(name, taker);
    return () => {
      if (this.#takers.get(name) !== taker) return;
      this.#takers.delete(name);
      for (const question of this.#open.values()) if (question.settle && question.plugin === name) this.#end(question);
    };
  }

  /** Calls `settle` once, unless it throws. Cancelling ends the question unanswered. */
  ask(asker: Asker, event: ChatEvent, leftMs: number, settle: Question["settle"]): Cancel {
    const { plugin } = asker;
    if (!this.#takers.has(plugin)) throw new Error(`The plugin "${plugin}" is stopping, and can ask no more.`);
    if (this.#open.size >= MAX_WAITING) {
      this.#refused.add();
      throw new CodedError("prompts_full", `${MAX_WAITING} questions are waiting already.`);
    }
    const { self } = this.#peers;
    const question = this.#enter({ key: keyOf(event), id: `${self} ${++this.#asked}`, ...asker, leftMs }, self, settle);
    this.#announce(question);
    return () => void this.#end(question);
  }

  /** The plan for a message that answers a question. What else it selects runs only if the question is over by then. */
  plan(event: ChatEvent, selected: readonly Selected<Hosted>[]): readonly Planned[] | undefined {
    if (this.#open.size === 0 || event.kind !== "message" || event.pressed !== undefined) return undefined;
    const question = this.#open.get(keyOf(event));
    const taker = question && this.#takers.get(question.plugin);
    if (!taker || selected.some(({ matcher }) => isMeantForItself(matcher))) return undefined;
    const offer = new Offer("prompt_took_it");
    const handler = async (ctx: MatchContext) => offer.settle(await this.#answer(question, ctx));
    const matcher = { ...taker, permission: question.permission, handler };
    if (barOf(matcher, event)) return undefined;
    return [{ matcher, rest: event.text, answers: offer }, ...offer.before(selected)];
  }

  async #answer({ key, id, askedAt }: Question, ctx: MatchContext): Promise<boolean> {
    const answer = ctx.event as Message;
    if (askedAt === this.#peers.self) return this.#end({ key, id }, answer);
    this.#end({ key, id });
    return ctx
      .waitAside(this.#answers.call(askedAt, { key, id, answer }, { timeoutMs: PASS_ON_MS }))
      .catch((error) => error instanceof CallError && error.code === "unanswered");
  }

  #enter(
    { key, id, plugin, permission, leftMs }: Announcement,
    askedAt: PeerId,
    settle?: Question["settle"],
  ): Question {
    const earlier = this.#open.get(key);
    if (earlier) this.#end(earlier);
    const stopTimer = this.#clock.after(leftMs, () => this.#end({ key, id }));
    const question = { key, id, plugin, permission, askedAt, until: this.#clock.now() + leftMs, stopTimer, settle };
    this.#open.set(key, question);
    return question;
  }

  /** False when it was over already. */
  #end({ key, id }: Named, answer?: Message): boolean {
    const question = this.#open.get(key);
    if (question?.id !== id) return false;
    this.#open.delete(key);
    question.stopTimer();
    if (question.settle) this.#announce(question, 0);
    question.settle?.(answer);
    return true;
  }

  #announce({ key, id, plugin, permission, until }: Question, leftMs = until - this.#clock.now()): void {
    this.#announcements.broadcast({ key, id, plugin, permission, leftMs });
  }
}
