import { type ChatId, isChatId, isUserId, type UserId } from "#chat";

/** A bare number is a group: a negative one Telegram's, and any other QQ's. */
export function chatOption(text: string | undefined): ChatId | undefined {
  const chat = text?.replace(/^\d+$/, "qq:group:$&").replace(/^-\d+$/, "tg:group:$&");
  if (chat === undefined || isChatId(chat)) return chat;
  throw new Error("--chat must be a group's number, or look like qq:group:678, qq:private:12345 or tg:group:-100123.");
}

export function userOption(text: string | undefined): UserId | undefined {
  if (text === undefined || isUserId(text)) return text;
  throw new Error("--user must look like qq:12345 or tg:42.");
}
