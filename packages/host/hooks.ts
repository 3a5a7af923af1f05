import { z } from "zod";
import { type ChatId, type Content, type Segment, toSegments } from "#chat";
import { checked } from "#checks";
import type { Cancel } from "#time";
import type { MatchContext } from "./context.ts";
import type { EventContext } from "./context-api.ts";
import type { Hosted } from "./matcher.ts";
import type { Owner } from "./services.ts";

/** `false` keeps the handler from running. `matcher` is its name in logs, such as `dice: command roll`. */
export type HandlerHook = (
  ctx: EventContext,
  handler: { readonly plugin: string; readonly matcher: string },
) => unknown;

interface Outbound {
  /** Whose message it is. */
  readonly plugin: string;
  /** Undefined for a broadcast, which is shown once for all its chats. */
  readonly chat: ChatId | undefined;
  readonly segments: readonly Segment[];
}

/** Gives what to send instead, `false` to send nothing, or undefined. It is synchronous, so that sends keep their order. */
export type SendHook = (message: Outbound) => Content | false | undefined;

interface Hooked<Hook> {
  readonly owner: Owner;
  readonly hook: Hook;
}

const stage = z.enum(["handler", "send"]);

/** Every plugin's hooks, in the order of registration. The lists are replaced, as a hook may be undone while they run. */
export class Hooks {
  #hooked: { handler: readonly Hooked<HandlerHook>[]; send: readonly Hooked<SendHook>[] } = { handler: [], send: [] };
  #inSendHook = false;

  add(owner: Owner, given: unknown, hook: unknown): Cancel {
    const when = checked(stage, given, "plugin.before");
    if (typeof hook !== "function") throw new TypeError("The last argument of plugin.before must be the hook.");
    const entry: object = { owner, hook };
    this.#hooked = { ...this.#hooked, [when]: [...this.#hooked[when], entry] };
    return () => {
      this.#hooked = { ...this.#hooked, [when]: this.#hooked[when].filter((other) => other !== entry) };
    };
  }

  /** What only watches is left alone: it runs for every message. */
  watch({ rule }: Hosted): boolean {
    return this.#hooked.handler.length > 0 && rule.kind !== "passive";
  }

  async allow(matcher: Hosted, ctx: MatchContext): Promise<boolean> {
    const handler = { plugin: matcher.owner.name, matcher: matcher.name };
    for (const { owner, hook } of this.#hooked.handler) {
      if (owner.access.isOn(owner, ctx) && (await hook(ctx.actingFor(owner), handler)) === false) return false;
    }
    return true;
  }

  /** What is to be sent, if anything. What a hook itself sends passes no hook, or it would never end. */
  outgoing(plugin: string, chat: ChatId | undefined, given: readonly Segment[]): readonly Segment[] | undefined {
    if (this.#hooked.send.length === 0 || this.#inSendHook) return given;
    let segments = given;
    this.#inSendHook = true;
    try {
      for (const { owner, hook } of this.#hooked.send) {
        if (chat && !owner.access.isOn(owner, { chat })) continue;
        const verdict = hook({ plugin, chat, segments });
        if (verdict === false) return undefined;
        if (verdict instanceof Promise) throw new TypeError(`The send hook of "${owner.name}" cannot be async.`);
        if (verdict !== undefined) segments = toSegments(verdict);
      }
      return segments;
    } finally {
      this.#inSendHook = false;
    }
  }
}
