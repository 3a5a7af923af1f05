import {
  type ChatId,
  groupChat,
  isChatId,
  isGroup,
  isUserId,
  type MessageId,
  nativeId,
  platformOf,
  privateChat,
  type UserId,
  userId,
  withoutTopic,
} from "#chat";
import { invalid } from "./errors.ts";

/** A forum's General topic is the group itself, and Telegram refuses its id. */
export const GENERAL_TOPIC = 1;

/** Throws for what is no id, since it would become a key in the database. */
export function userOf({ id }: { id: number }): UserId {
  if (!Number.isSafeInteger(id)) throw new TypeError("An id is not a whole number.");
  return userId("tg", id);
}

export function chatOf(chat: { id: number }): ChatId {
  const user = userOf(chat);
  return chat.id < 0 ? groupChat("tg", chat.id) : privateChat(user);
}

export function userNumber(user: UserId): number {
  if (!isUserId(user) || platformOf(user) !== "tg") {
    throw invalid(`"${user}" is not a Telegram user. Write one as "tg:42".`);
  }
  return Number(nativeId(user));
}

export function chatNumber(chat: ChatId): number {
  if (!isChatId(chat) || platformOf(chat) !== "tg") {
    throw invalid(`"${chat}" is not a Telegram chat. Write one as "tg:group:-100123" or "tg:private:42".`);
  }
  return Number(nativeId(withoutTopic(chat)));
}

export function groupNumber(chat: ChatId): number {
  const number = chatNumber(chat);
  if (!isGroup(chat)) throw invalid(`This can be done only in a group, and ${chat} is a private chat.`);
  return number;
}

/** Only there do all bots know a message by the same id. */
export const isSupergroup = (chat: ChatId) => chatNumber(chat) <= -1e12;

export function topicNumber(chat: ChatId): number | undefined {
  const topic = Number(chat.slice(withoutTopic(chat).length + 1));
  return topic > GENERAL_TOPIC ? topic : undefined;
}

/** Undefined for the id of a press, which names no message. */
export const messageNumber = (id: MessageId) => (/^\d{1,15}$/.test(id) ? Number(id) : undefined);
