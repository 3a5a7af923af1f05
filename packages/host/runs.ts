import { isGroup, isPretend } from "#chat";
import { parseArguments, usageOf } from "#dispatch";
import type { Delivery, Policy } from "#gate";
import type { Lane, Outcome, Slot, Task } from "#lanes";
import { runPluginCode } from "./confinement.ts";
import { MatchContext } from "./context.ts";
import { Conversation } from "./dialogue/conversation.ts";
import type { Planned } from "./dialogue/offer.ts";
import type { Activities } from "./sharing/activity.ts";
import { cooldownName } from "./sharing/cooldowns.ts";
import { whoseUse } from "./sharing/quotas.ts";
import { bounded } from "./sharing/sharing.ts";
import type { Stopwatch } from "./watching/plugin-meter.ts";
import type { RunRecord } from "./watching/run-record.ts";
import type { UnitOfWork } from "./work.ts";

/** Whoever submits a run and wants a say in it. */
interface Attendant {
  /** Takes the handler's effects, in place of the plugin's own. */
  readonly work?: UnitOfWork;
  /** An earlier try has passed the checks, and may itself have changed what they look at. */
  readonly isRerun?: boolean;
  onEnd(outcome: Outcome): void;
}

/** One handler for one delivery, on its way through a lane. */
export class MatcherRun implements Task {
  readonly lane: Lane;
  readonly chat: string;
  readonly person: string | undefined;
  readonly optional: boolean;
  readonly passive: boolean;
  readonly timeoutMs: number | undefined;
  readonly durable: boolean;
  readonly #attendant: Attendant | undefined;
  readonly #delivery: Delivery<Policy>;
  readonly #selected: Planned;
  readonly #record: RunRecord;
  readonly #activities: Activities;
  #ctx: MatchContext | undefined;
  #stopwatch: Stopwatch | undefined;

  constructor(
    delivery: Delivery<Policy>,
    selected: Planned,
    record: RunRecord,
    activities: Activities,
    attendant?: Attendant,
  ) {
    const { matcher } = selected;
    const { chat, user, account } = delivery.event;
    this.lane = matcher.lane;
    this.chat = chat;
    const takesNoTurn = matcher.rule.kind === "passive";
    // The answer to a question comes by a passive rule too, but somebody waits for it.
    this.passive = takesNoTurn && matcher.part !== "active";
    // Each account's share of a fanout or a private chat takes its own turn, so that a stuck account holds up no other.
    this.person = takesNoTurn ? undefined : delivery.extra || !isGroup(chat) ? `${user} ${account}` : user;
    this.optional = matcher.optional;
    this.timeoutMs = matcher.timeoutMs;
    this.durable = attendant?.work !== undefined && !matcher.optional;
    this.#attendant = attendant;
    this.#delivery = delivery;
    this.#selected = selected;
    this.#record = record;
    this.#activities = activities;
    if (matcher.part !== "passive") record.note(delivery, matcher, "selected");
  }

  run(slot: Slot): unknown {
    const { unless } = this.#selected;
    if (!unless) return this.#check(slot);
    return slot.pause(unless.taken).then((taken) => {
      if (taken) this.#record.note(this.#delivery, this.#selected.matcher, "skipped", unless.reason);
      return taken || slot.signal.aborted || this.#check(slot);
    });
  }

  #check(slot: Slot): unknown {
    const { matcher } = this.#selected;
    const ctx = new MatchContext(slot, this.#delivery, this.#selected, this.#attendant?.work);
    this.#ctx = ctx;
    // The activity may have ended while this waited its turn.
    if (matcher.during && !this.#attendant?.isRerun && !matcher.during.isOpen(ctx.chat))
      return this.#skip("activity_over");
    const { owner, permission } = matcher;
    if (matcher.part === "fanout" && !owner.access.isOn(owner, ctx)) return this.#skip("plugin_off");
    if (!permission) return this.#prepare(ctx, slot);
    return ctx.may(permission).then((may) => {
      slot.signal.throwIfAborted();
      return may ? this.#prepare(ctx, slot) : this.#refuse(ctx, "not_permitted", "oxherd-not-permitted");
    });
  }

  #prepare(ctx: MatchContext, slot: Slot): unknown {
    const { matcher } = this.#selected;
    if (matcher.needsAdmin && !matcher.owner.services.accounts.isAdmin(ctx.account, ctx.chat))
      return this.#refuse(ctx, "no_admin_account", isGroup(ctx.chat) ? "oxherd-needs-admin" : "oxherd-needs-group");
    if (matcher.rule.kind === "command") {
      const parsed = parseArguments(this.#selected);
      if (!parsed.ok) {
        this.#record.note(this.#delivery, matcher, "skipped", "bad_arguments");
        return this.#explain(ctx, matcher.usage ?? usageOf(matcher.rule, matcher.owner.services.settings));
      }
      ctx.args = parsed.args;
      ctx.options = parsed.options;
    }
    const { hooks } = matcher.owner;
    if (!hooks.watch(matcher)) return this.#limit(ctx, slot);
    return runPluginCode(isPretend(ctx.chat), () => hooks.allow(matcher, ctx)).then((allowed) => {
      slot.signal.throwIfAborted();
      return allowed ? this.#limit(ctx, slot) : this.#skip("handler_hook");
    });
  }

  #limit(ctx: MatchContext, slot: Slot): unknown {
    const { matcher } = this.#selected;
    return matcher.cooldown ? this.#startUnlessCooling(ctx, slot, matcher.cooldown.for) : this.#startInQuota(ctx, slot);
  }

  end(outcome: Outcome): void {
    this.#selected.settles?.settle(false);
    this.#selected.answers?.settle(false);
    this.#stopwatch?.stop();
    this.#record.noteEnd(this.#delivery, this.#selected.matcher, outcome, this.durable);
    this.#attendant?.onEnd(outcome);
    this.endLeg(outcome);
  }

  /** Also for what the handler does after each answer to a question. */
  endLeg(outcome: Outcome): void {
    if (outcome.type === "done") return;
    const { owner, name } = this.#selected.matcher;
    this.#record.ended(owner, name, outcome, this.durable);
    this.abandon();
  }

  /** Closes the activity that it opened and the question that it asked, if any. */
  abandon(): void {
    this.#ctx?.conversation?.abandon();
    const { owner } = this.#selected.matcher;
    for (const ctx of this.#ctx ? [this.#ctx, ...(this.#ctx.guests?.values() ?? [])] : []) {
      this.#activities.abandon(ctx).catch((err) => owner.log.warn({ err }, "An activity stays open"));
    }
  }

  #start(ctx: MatchContext): unknown {
    const { matcher } = this.#selected;
    const stopwatch = this.#record.started(this.#delivery, matcher);
    this.#stopwatch = stopwatch;
    if (matcher.part === "active") ctx.conversation = new Conversation(matcher.owner, ctx, this);
    const handling = runPluginCode(isPretend(ctx.chat), () =>
      stopwatch ? stopwatch.run(matcher.handler, ctx) : matcher.handler(ctx),
    );
    return ctx.conversation ? ctx.conversation.follow(handling) : handling;
  }

  #skip(reason: string): void {
    this.#record.skipped(reason);
    this.#record.note(this.#delivery, this.#selected.matcher, "skipped", reason);
  }

  async #startUnlessCooling(ctx: MatchContext, slot: Slot, ms: number): Promise<unknown> {
    const { matcher } = this.#selected;
    const claim = cooldownName(matcher, ctx);
    const { cooldowns } = matcher.owner.sharing;
    const holder = this.#attendant?.work?.claimant ?? "";
    const free = !cooldowns.isRunning(claim, holder) && (await slot.pause(cooldowns.start(claim, holder, ms)));
    // It may have been cut short while it had no slot.
    slot.signal.throwIfAborted();
    return free ? this.#startInQuota(ctx, slot) : this.#skip("cooldown");
  }

  #startInQuota(ctx: MatchContext, slot: Slot): unknown {
    const { quota, owner, name, part } = this.#selected.matcher;
    if (!quota) return this.#start(ctx);
    const work = this.#attendant?.work ?? owner.work;
    const use = owner.sharing.quotas.use(
      quota,
      bounded(name, "A matcher's name"),
      whoseUse(quota.per, part, ctx),
      work,
    );
    return slot.pause(use).then((verdict) => {
      slot.signal.throwIfAborted();
      if (verdict === "allowed") return this.#start(ctx);
      return verdict === "refused" ? this.#refuse(ctx, "quota", "oxherd-quota-used") : this.#skip("quota");
    });
  }

  /** The arguments are read a second time, so that right ones cost no look-up of a language. */
  async #explain(ctx: MatchContext, usage: string): Promise<unknown> {
    const t = await ctx.translator();
    const parsed = parseArguments(this.#selected, t);
    return ctx.reply([...(parsed.ok ? [] : [parsed.problem]), t("oxherd-usage", { usage })].join("\n"));
  }

  /** Only a command says why. */
  async #refuse(ctx: MatchContext, reason: string, message: string): Promise<unknown> {
    const { rule, part } = this.#selected.matcher;
    this.#skip(reason);
    if (rule.kind !== "command" || part === "fanout") return;
    const t = await ctx.translator();
    return ctx.reply(t(message));
  }
}
