/** `sandbox` is the console's pretend group. */
export type Platform = "qq" | "tg" | "sandbox";

/** A person or a bot: `qq:12345`, `tg:42`. */
export type UserId = `${Platform}:${string}`;

/** One bot login. It is also that login's user id. */
export type AccountId = UserId;

/**
 * `qq:group:678`, or `qq:private:12345` for a person's talk with the fleet, through whichever account.
 * A forum's topic is a chat of its own: `tg:group:-100123/7`.
 */
export type ChatId = `${Platform}:${"group" | "private"}:${string}`;

/** One account's name for a message. Another account may know the same message by another id. */
export type MessageId = string;

export const userId = (platform: Platform, id: string | number): UserId => `${platform}:${id}`;
export const groupChat = (platform: Platform, id: string | number): ChatId => `${platform}:group:${id}`;
export const privateChat = (user: UserId): ChatId => `${platformOf(user)}:private:${nativeId(user)}`;
export const topicChat = (group: ChatId, topic: number): ChatId => `${group}/${topic}`;

/** The group that a topic is in, to which membership, rights and rate limits belong. Any other chat is itself. */
export function withoutTopic(chat: ChatId): ChatId {
  const slash = chat.indexOf("/");
  return slash < 0 ? chat : (chat.slice(0, slash) as ChatId);
}

export const platformOf = (id: UserId | ChatId) => id.slice(0, id.indexOf(":")) as Platform;
export const isPretend = (id: UserId | ChatId): boolean => id.startsWith("sandbox:");
export const isGroup = (chat: ChatId): boolean => chat.startsWith("group:", chat.indexOf(":") + 1);

/** The id as the platform writes it. */
export const nativeId = (id: UserId | ChatId): string => id.slice(id.lastIndexOf(":") + 1);

// On Telegram a group or channel can speak in its own name, and its id is negative.
const USER_ID = /^(?:qq:|sandbox:|tg:-?)\d+$/;
const CHAT_ID = /^(?:(?:qq|sandbox):(?:group|private):\d+|tg:private:\d+|tg:group:-\d+(?:\/\d+)?)$/;

export const isUserId = (id: unknown): id is UserId => typeof id === "string" && USER_ID.test(id);
export const isChatId = (id: unknown): id is ChatId => typeof id === "string" && CHAT_ID.test(id);
