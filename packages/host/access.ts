import { z } from "zod";
import { Access, AccessError, type AccessRule, type Enabled, type Place, permissionName, StoredRules } from "#access";
import type { ChatEvent, UserId } from "#chat";
import type { Instruments } from "#telemetry";
import { servesSandbox } from "./confinement.ts";
import type { Hosted } from "./matcher.ts";
import type { Services } from "./services.ts";

/** `"owner"`, `"admin"` of the group, or the name of a role. Of a list, any one will do. An owner has them all. */
export type Permission = string | readonly string[];

export interface PluginStanding {
  readonly name: string;
  readonly on: boolean;
  /** As it is defined. */
  readonly enabled: Enabled;
}

/** The fleet's access rules. It does what it is told: check first that whoever asks may. */
export interface AccessRules {
  /** The oldest first. */
  list(): readonly AccessRule[];
  /** Stored when it resolves, and not undone if the handler then fails. It replaces a rule on the same thing. */
  add(rule: AccessRule): Promise<void>;
  /** False when there was no such rule. */
  remove(rule: AccessRule): Promise<boolean>;
  /** The loaded plugins, as they stand in a chat. */
  plugins(place: Place): PluginStanding[];
  isOwner(user: UserId): boolean;
}

export const permissions = z.preprocess((given) => [given].flat(), z.array(permissionName).min(1));
export const enabled = z.literal([true, false, "opt-in", "always"]).default(true);

export function hostAccess({ settings, storage, outbound }: Services, instruments: Instruments): Access {
  const askRole = async ({ account, chat, user }: ChatEvent) =>
    (await outbound.perform<"member">(account, { type: "member", chat, user })).role;
  return new Access(settings, new StoredRules(storage.state, instruments), askRole, instruments.clock);
}

export function accessRules(access: Access, loaded: () => { name: string; enabled: Enabled }[]): AccessRules {
  const { rules } = access;
  return {
    list: () => rules.book.rules,
    add: async (rule) => rules.add(confined(rule)),
    remove: async (rule) => rules.remove(confined(rule)),
    plugins: (place) => loaded().map((one) => ({ name: one.name, on: access.isOn(one, place), enabled: one.enabled })),
    isOwner: (user) => access.isOwner(user),
  };
}

function confined(rule: AccessRule): AccessRule {
  const { chat, account, user } = Object(rule);
  if (!servesSandbox() || [chat, account, user].some((id) => typeof id === "string" && id.startsWith("sandbox:")))
    return rule;
  throw new AccessError("rule_invalid", "The sandbox can change only the rules of its own chats, accounts and people.");
}

/** Why a matcher is left out of an event's plan, where it neither runs nor blocks. */
export function barOf(matcher: Hosted, event: ChatEvent): "plugin_off" | "not_permitted" | undefined {
  const { owner, permission } = matcher;
  if (!owner.access.isOn(owner, event) && !(matcher.part === "fanout" && isOnForAnother(matcher, event)))
    return "plugin_off";
  // A command is selected all the same, so that it can say why it does not run.
  if (!permission || matcher.rule.kind === "command") return undefined;
  return owner.access.tells(permission, event) === false ? "not_permitted" : undefined;
}

/** One account's plan serves all the accounts of a fanout, and each is looked at when its turn comes. */
function isOnForAnother({ owner }: Hosted, { chat }: ChatEvent): boolean {
  return [...owner.services.accounts.members(chat)].some((account) => owner.access.isOn(owner, { chat, account }));
}
