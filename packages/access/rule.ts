import { z } from "zod";
import { type AccountId, type ChatId, isChatId, isUserId, platformOf, type UserId, withoutTopic } from "#chat";
import { plainName } from "#checks";
import { CodedError } from "#errors";

/** Without a `chat` or an `account`, a rule holds everywhere. */
export type AccessRule =
  | {
      readonly type: "plugin";
      readonly plugin: string;
      readonly on: boolean;
      readonly chat?: ChatId | undefined;
      readonly account?: AccountId | undefined;
    }
  | { readonly type: "role"; readonly role: string; readonly user: UserId; readonly chat?: ChatId | undefined }
  /** Without a `user`, it is the whole chat. */
  | { readonly type: "block"; readonly user?: UserId | undefined; readonly chat?: ChatId | undefined };

export class AccessError extends CodedError<"rule_invalid" | "rules_full"> {
  override readonly name = "AccessError";
}

const user = z.custom<UserId>(isUserId, "Write a person or an account like qq:12345 or tg:42");
// Rights belong to a group, not to one of its topics.
const chat = z.custom<ChatId>(isChatId, "Write a chat like qq:group:678 or tg:private:42").transform(withoutTopic);

/** `owner`, `admin` or the name of a role. */
export const permissionName = plainName;
const role = plainName.refine((role) => role !== "owner" && role !== "admin", {
  error: "Owners come from the owners setting, and admins from their group. Give the role another name",
});

export const ruleSchema = z
  .discriminatedUnion("type", [
    z
      .strictObject({
        type: z.literal("plugin"),
        plugin: plainName,
        on: z.boolean(),
        chat: chat.optional(),
        account: user.optional(),
      })
      .refine(({ chat, account }) => !(chat && account), "Give a chat or an account, not both"),
    z.strictObject({ type: z.literal("role"), role, user, chat: chat.optional() }),
    z
      .strictObject({ type: z.literal("block"), user: user.optional(), chat: chat.optional() })
      .refine(({ user, chat }) => user || chat, "Give a person, a chat or both"),
  ])
  .refine((rule) => !("user" in rule && rule.user && rule.chat) || platformOf(rule.user) === platformOf(rule.chat), {
    error: "The person and the chat are on different platforms",
    when: ({ issues }) => issues.length === 0,
  });

export function checkRule(given: unknown): AccessRule {
  const { success, data, error } = ruleSchema.safeParse(given);
  if (success) return data;
  throw new AccessError("rule_invalid", error.issues.map(({ message }) => `${message}.`).join(" "));
}

/** What a rule is about. A rule replaces the one that has its key. */
export function keyOf(rule: AccessRule): string {
  const what =
    rule.type === "plugin" ? [rule.plugin, rule.account] : [rule.type === "role" ? rule.role : "", rule.user];
  return [rule.type, ...what, rule.chat].join(" ");
}
