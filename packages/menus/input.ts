import { isGroup, type Media, type Message, type Segment } from "#chat";
import { isForSomebodyElse, type Line } from "#dispatch";
import { isNumbered, type Shown } from "./session.ts";

export type Input =
  | { readonly type: "button"; readonly id: string }
  | { readonly type: "command"; readonly name: string }
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "file"; readonly media: Media };

export const MEDIA_TYPES: readonly string[] = ["image", "voice", "video", "file"] satisfies Media["type"][];

const PRESS_PREFIX = "oxherd-menu:";

/** It says only which button of which showing. What that means is looked up in the presser's own session. */
export const buttonData = (token: string, index: number) => `${PRESS_PREFIX}${token}:${index}`;

export const isMenuPress = ({ pressed, text }: Message) => pressed !== undefined && text.startsWith(PRESS_PREFIX);

export const isCommandLike = (text: string) => text.startsWith("/") || text.startsWith("／");

const CHOICE = /^([#＃]\s*)?([\d０-９]{1,3})[.．。、]?$/;

export const isChoiceLike = (text: string) => CHOICE.test(text);

/** The input that a message is, if it is one that the latest showing expects. `now` is on the wall clock. */
export function inputOf({ message, text }: Line, shown: Shown, now: number): Input | undefined {
  if (message.pressed !== undefined) {
    return buttonAt(
      shown,
      shown.buttons.findIndex((_, index) => buttonData(shown.token, index) === message.text),
    );
  }
  if (now >= (shown.until ?? Infinity) || isForSomebodyElse(message)) return undefined;
  // What a person writes to one bot is no answer to what another has shown them.
  if (!isGroup(message.chat) && message.account !== shown.account) return undefined;

  const media = message.segments.find(isMedia);
  if (media) return shown.files.includes(media.type) ? { type: "file", media } : undefined;
  if (isCommandLike(text)) {
    const name = text.slice(1).normalize("NFKC").toLowerCase();
    return shown.commands.includes(name) ? { type: "command", name } : undefined;
  }
  const [, marked, digits] = (isNumbered(message.chat) && CHOICE.exec(text)) || [];
  // Where text is expected, a bare number may well be it.
  const choice = digits && (marked || !shown.text) ? buttonAt(shown, Number(digits.normalize("NFKC")) - 1) : undefined;
  return choice ?? (shown.text && text !== "" ? { type: "text", text } : undefined);
}

function buttonAt({ buttons }: Shown, index: number): Input | undefined {
  const id = buttons[index];
  return id === undefined ? undefined : { type: "button", id };
}

function isMedia(segment: Segment): segment is Media {
  return MEDIA_TYPES.includes(segment.type);
}
