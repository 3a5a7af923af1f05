import { z } from "zod";
import { checked, duration } from "#checks";
import { LONGEST_CLAIM_MS } from "#coordination";
import type { Matcher, Rule } from "#dispatch";
import { type Lane, laneName } from "#lanes";
import { permissions } from "./access.ts";
import type { WhenBusy } from "./api.ts";
import type { MatchContext } from "./context.ts";
import type { Handler } from "./context-api.ts";
import type { Owner } from "./services.ts";
import type { Activity } from "./sharing/activity.ts";
import { type Per, per, type Quota, quota } from "./sharing/quotas.ts";

/** A matcher with everything needed to run it. */
export interface Hosted extends Matcher {
  readonly owner: Owner;
  /** For logs, and for claims, so it is the same in every process. */
  readonly name: string;
  readonly part: "passive" | "active" | "fanout";
  readonly lane: Lane;
  readonly optional: boolean;
  readonly needsAdmin: boolean;
  readonly permission: readonly string[] | undefined;
  readonly timeoutMs: number | undefined;
  readonly cooldown: { readonly for: number; readonly per: Per } | undefined;
  readonly quota: Quota | undefined;
  readonly during: Activity | undefined;
  readonly whenBusy: WhenBusy;
  readonly usage: string | undefined;
  readonly description: string | undefined;
  readonly handler: Handler<MatchContext>;
}

/** Of something that the fleet keeps. */
export const lifetime = duration.pipe(z.number().max(LONGEST_CLAIM_MS, "At most 30 days. Keep it in state instead"));

export const whenBusy = z.enum(["queue", "discard"]).optional();

const matcherOptions = z.strictObject({
  description: z.string().optional(),
  usage: z.string().optional(),
  priority: z.number().default(0),
  block: z.boolean().default(false),
  lane: laneName.optional(),
  timeout: duration.optional(),
  cooldown: z
    .preprocess((given) => (given instanceof Object ? given : { for: given }), z.strictObject({ for: lifetime, per }))
    .optional(),
  quota: quota.optional(),
  permission: permissions.optional(),
  fanout: z.boolean().default(false),
  needsAdmin: z.boolean().default(false),
  during: z.custom<Activity>((value) => value instanceof Object && "isOpen" in value, "Not an activity").optional(),
  optional: z.boolean().default(false),
  whenBusy,
});

export function hostMatcher(owner: Owner, rule: Rule, given: object, handler: Handler<MatchContext>): Hosted {
  const name = `${owner.name}: ${nameOf(rule)}`;
  const options = checked(matcherOptions, given, name);
  if (typeof handler !== "function") throw new TypeError(`The last argument for ${name} must be its handler.`);
  if (options.optional && rule.kind !== "passive") throw new TypeError(`Only a passive handler can be optional.`);
  if (options.fanout && options.during) throw new TypeError(`${name} cannot be fanout: an activity has one host.`);
  if (options.description !== undefined) owner.languages.demandMessage(owner.name, options.description);
  return {
    owner,
    name,
    rule,
    handler,
    priority: options.priority,
    block: options.block,
    hints: options.usage === undefined ? [] : [options.usage],
    part: options.fanout ? "fanout" : rule.kind === "passive" ? "passive" : "active",
    lane: options.lane ?? LANE_OF[rule.kind],
    optional: options.optional,
    needsAdmin: options.needsAdmin,
    permission: options.permission,
    timeoutMs: options.timeout,
    cooldown: options.cooldown,
    quota: options.quota,
    during: options.during,
    whenBusy: rule.kind === "passive" ? "queue" : (options.whenBusy ?? owner.whenBusy ?? "queue"),
    usage: options.usage,
    description: options.description,
  };
}

/** What a person types on purpose is a command. What merely occurs in talk is chat. */
const LANE_OF: Record<Rule["kind"], Lane> = {
  command: "command",
  exact: "command",
  prefix: "command",
  suffix: "command",
  regex: "command",
  request: "command",
  keyword: "chat",
  addressed: "chat",
  predicate: "chat",
  passive: "chat",
  notice: "chat",
};

function nameOf(rule: Rule): string {
  if (rule.kind === "command") return `command ${rule.name}`;
  if (rule.kind === "regex") return `regex ${rule.pattern}`;
  if ("texts" in rule) return `${rule.kind} ${rule.texts[0]}`;
  return "types" in rule ? `${rule.kind} ${rule.types.join(",")}` : rule.kind;
}
