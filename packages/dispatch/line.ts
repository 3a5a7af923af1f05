import { isGroup, type Message } from "#chat";
import { endsWord, hasFolded } from "./characters.ts";

/** A message as rules see it. */
export interface Line {
  readonly message: Message;
  /** What follows the leading quote, mentions and nickname, without the spaces around it. */
  readonly text: string;
  /** Where `text` starts in the message's own text. */
  readonly offset: number;
  readonly hasNickname: boolean;
}

const AFTER_NICKNAME = /[\s,，、:：]*/y;

export function lineOf(message: Message, nicknames: readonly string[]): Line {
  const whole = message.text.trimStart();
  const skipped = nicknameLength(whole, nicknames);
  const text = skipped > 0 ? whole.slice(skipped) : whole;
  return { message, text: text.trimEnd(), offset: message.text.length - text.length, hasNickname: skipped > 0 };
}

/** The length of the longest nickname that opens `text`, with the punctuation after it; 0 if none does. */
export function nicknameLength(text: string, nicknames: readonly string[]): number {
  let end = 0;
  for (const nickname of nicknames) {
    if (nickname.length > end && hasFolded(text, nickname) && endsWord(text, nickname.length)) end = nickname.length;
  }
  if (end === 0) return 0;
  AFTER_NICKNAME.lastIndex = end;
  AFTER_NICKNAME.test(text);
  return AFTER_NICKNAME.lastIndex;
}

export function isAddressed({ message, hasNickname }: Line): boolean {
  return (
    hasNickname ||
    message.quotesFleet ||
    message.direct === true ||
    !isGroup(message.chat) ||
    message.segments.some((segment) => segment.type === "mention" && segment.user === message.account)
  );
}

/** Whether it opens by mentioning only others. After a quote that means nothing: QQ adds such a mention by itself. */
export function isForSomebodyElse({ segments, account }: Message): boolean {
  let mentionsOther = false;
  for (const segment of segments) {
    if (segment.type === "quote" || segment.type === "mention-all") return false;
    if (segment.type === "mention") {
      if (segment.user === account) return false;
      mentionsOther = true;
    } else if (segment.type === "text" && segment.text.trim() !== "") break;
  }
  return mentionsOther;
}

/** Where a mention, picture or the like first interrupts the line's text; its length if nothing does. */
export function firstBreak({ message, text, offset }: Line): number {
  let at = -offset;
  for (const segment of message.segments) {
    if (segment.type === "text") at += segment.text.length;
    else if (at > 0) return Math.min(at, text.length);
  }
  return text.length;
}
