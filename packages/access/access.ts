import type { ChatEvent, UserId } from "#chat";
import type { Clock } from "#time";
import { type AskRole, GroupAdmins } from "./group-admins.ts";
import type { Place } from "./rulebook.ts";
import type { AccessSettings } from "./settings.ts";
import type { StoredRules } from "./stored-rules.ts";

/**
 * Whether a plugin runs where no rule says. `false`: only an owner can turn it on. `"opt-in"`: off, and a group's admin
 * can turn it on too. `"always"`: it cannot be turned off.
 */
export type Enabled = boolean | "opt-in" | "always";

/** Who may do what, and where. It answers from memory. */
export class Access {
  readonly rules: StoredRules;
  readonly #owners: ReadonlySet<UserId>;
  readonly #admins: GroupAdmins;

  constructor({ owners }: AccessSettings, rules: StoredRules, askRole: AskRole, clock: Clock) {
    this.rules = rules;
    this.#owners = new Set(owners);
    this.#admins = new GroupAdmins(askRole, clock);
  }

  isOwner(user: UserId): boolean {
    return this.#owners.has(user);
  }

  /** An owner never is, so that there is always somebody to undo a block. */
  isBlocked({ user, chat }: Pick<ChatEvent, "user" | "chat">): boolean {
    return this.rules.book.blocks(user, chat) && !this.isOwner(user);
  }

  isOn({ name, enabled }: { readonly name: string; readonly enabled: Enabled }, place: Place): boolean {
    return enabled === "always" || (this.rules.book.isOn(name, place) ?? enabled === true);
  }

  /** Whether the event's person has any of the permissions. Undefined when only the platform can tell. */
  tells(permissions: readonly string[], event: ChatEvent): boolean | undefined {
    const { user, chat } = event;
    if (this.isOwner(user) || permissions.some((role) => this.rules.book.hasRole(role, user, chat))) return true;
    return permissions.includes("admin") && this.#admins.tells(event);
  }

  permits(permissions: readonly string[], event: ChatEvent): boolean | Promise<boolean> {
    return this.tells(permissions, event) ?? this.#admins.ask(event);
  }
}
