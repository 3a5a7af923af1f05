export type Platform = "qq";

/** A person or a bot: `qq:12345`. */
export type UserId = `${Platform}:${string}`;

/** One bot login. It is also that login's user id. */
export type AccountId = UserId;

/** `qq:group:678`, or `qq:private:12345` for a person's talk with the fleet. */
export type ChatId = `${Platform}:${"group" | "private"}:${string}`;

/** One account's name for a message. Another account may know the same message by another id. */
export type MessageId = string;

export const userId = (platform: Platform, id: string | number): UserId => `${platform}:${id}`;
export const groupChat = (platform: Platform, id: string | number): ChatId => `${platform}:group:${id}`;
export const privateChat = (user: UserId): ChatId => `${platformOf(user)}:private:${nativeId(user)}`;

export const platformOf = (id: UserId | ChatId) => id.slice(0, id.indexOf(":")) as Platform;
export const isGroup = (chat: ChatId): boolean => chat.startsWith("group:", chat.indexOf(":") + 1);

/** The id as the platform writes it. */
export const nativeId = (id: UserId | ChatId): string => id.slice(id.lastIndexOf(":") + 1);

export const isUserId = (id: unknown): id is UserId => typeof id === "string" && /^qq:\d+$/.test(id);
export const isChatId = (id: unknown): id is ChatId => typeof id === "string" && /^qq:(group|private):\d+$/.test(id);
