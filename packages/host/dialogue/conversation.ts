import { z } from "zod";
import type { Content, Message } from "#chat";
import { checked, duration } from "#checks";
import type { Outcome, Slot, Task } from "#lanes";
import { type Cancel, Deferred } from "#time";
import type { MatchContext } from "../context.ts";
import type { Hosted } from "../matcher.ts";
import type { Owner } from "../services.ts";

const LONGEST_WAIT_MS = 3_600_000;

const promptOptions = z.strictObject({
  timeout: duration.pipe(z.number().max(LONGEST_WAIT_MS, "At most an hour. Use a form instead")).prefault("1m"),
});

interface FirstLeg extends Pick<Task, "lane" | "chat" | "person" | "timeoutMs"> {
  endLeg(outcome: Outcome): void;
}

const cutShort = () => new DOMException("The handler was stopped while it waited for an answer.", "AbortError");

/**
 * A handler that may ask questions. To the lanes it is a task for each leg between them, so while it waits it has no
 * slot, no turn and no deadline, and the durable update that started it commits and lets the answer in.
 */
export class Conversation {
  readonly #owner: Owner;
  readonly #ctx: MatchContext;
  readonly #first: FirstLeg;
  #handling: unknown;
  #endLeg: (() => void) | undefined;
  #giveUp: Cancel | undefined;

  constructor(owner: Owner, ctx: MatchContext, first: FirstLeg) {
    this.#owner = owner;
    this.#ctx = ctx;
    this.#first = first;
  }

  /** Given what the handler returned, gives what its lane is to wait for. */
  follow(handling: unknown): unknown {
    this.#handling = handling;
    if (!(handling instanceof Promise)) return handling;
    return new Promise<void>((resolve, reject) => {
      this.#endLeg = resolve;
      handling.then(resolve, reject);
    });
  }

  async prompt(question: Content, options: object, permission: Hosted["permission"]): Promise<Message | undefined> {
    const { timeout } = checked(promptOptions, options, "a prompt");
    if (this.#giveUp) throw new Error("A handler asks one question at a time. Await the first.");
    const ctx = this.#ctx;
    ctx.signal.throwIfAborted();

    const answered = new Deferred<Message | undefined>();
    let state = "asking" as "asking" | "waiting" | "over";
    // It listens before it asks, so that no answer can come too soon.
    const cancel = this.#owner.prompts.ask({ plugin: this.#owner.name, permission }, ctx.event, timeout, (answer) => {
      const wasWaiting = state === "waiting";
      state = "over";
      if (wasWaiting)
        this.#nextLeg(
          () => answered.resolve(answer),
          (error) => answered.reject(error),
        );
      else answered.resolve(answer);
    });
    const close = () => {
      state = "over";
      cancel();
    };
    this.#giveUp = () => {
      answered.reject(cutShort());
      close();
    };
    try {
      await ctx.reply(question);
      if (state === "asking") {
        state = "waiting";
        this.#endLeg?.();
      }
      return await answered.promise;
    } finally {
      this.#giveUp = undefined;
      close();
    }
  }

  /** The leg that asked has come to nothing, so no answer is wanted. */
  abandon(): void {
    this.#giveUp?.();
  }

  #nextLeg(goOn: () => void, fail: (error: Error) => void): void {
    const { lane, chat, person, timeoutMs } = this.#first;
    const run = (slot: Slot) => {
      this.#ctx.moveTo(slot);
      goOn();
      return this.follow(this.#handling);
    };
    const end = (outcome: Outcome) => {
      if (outcome.type === "dropped") fail(cutShort());
      this.#first.endLeg(outcome);
    };
    this.#owner.services.lanes.submit({ lane, chat, person, timeoutMs, optional: false, run, end });
  }
}
