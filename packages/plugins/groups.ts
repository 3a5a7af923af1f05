import type { ChatId } from "#sdk";

export const isGroup = (chat: ChatId): boolean => chat.includes(":group:");

/** A forum's topic stands for its group. Any other chat stands for itself. */
export const groupOf = (chat: ChatId): ChatId => chat.split("/")[0] as ChatId;
