import { type Button, isGroup, type Message, type Segment, toSegments } from "#chat";
import type { Translator } from "#i18n";
import type { DrawnButton } from "./drawing.ts";
import { buttonData } from "./input.ts";
import { isNumbered, type Shown } from "./session.ts";

export interface Screen {
  readonly lines: readonly (string | readonly Segment[])[];
  readonly buttons: readonly DrawnButton[];
  readonly t: Translator;
}

const ROW_WIDTH = 8;
const LABEL_LENGTH = 64;
const graphemes = new Intl.Segmenter();

/** A screen as a message, with buttons or as numbered text. `shown` is undefined for one that expects nothing. */
export function layOut({ lines, buttons, t }: Screen, shown: Shown | undefined, { chat, name }: Message): Segment[] {
  // In a group each person has a menu, and they all look alike.
  const all = isGroup(chat) ? [`👤 ${oneLine(name)}`, ...lines] : [...lines];
  if (!shown) return joined(all);
  if (isNumbered(chat)) {
    const choices = buttons.map(({ label }, index) => `${shown.text ? "#" : ""}${index + 1}. ${oneLine(label)}`);
    return joined([...all, ["", ...choices, t(shown.text ? "oxherd-send-answer" : "oxherd-send-number")].join("\n")]);
  }
  if (isGroup(chat) && (shown.text || shown.files.length > 0)) all.push(t("oxherd-reply-here"));
  const rows: Button[][] = [];
  for (const [index, { label, beside }] of buttons.entries()) {
    const button = { label: oneLine(label), text: buttonData(shown.token, index) };
    const row = rows.at(-1);
    if (beside && row && row.length < ROW_WIDTH) row.push(button);
    else rows.push([button]);
  }
  return [...joined(all), { type: "buttons", rows }];
}

function joined(lines: Screen["lines"]): Segment[] {
  const segments: Segment[] = [];
  function add(segment: Segment): void {
    const last = segments.at(-1);
    if (segment.type !== "text" || last?.type !== "text") segments.push(segment);
    else segments[segments.length - 1] = { ...last, text: last.text + segment.text };
  }
  for (const [index, line] of lines.entries()) {
    if (index > 0) add({ type: "text", text: "\n" });
    for (const segment of toSegments(line)) add(segment);
  }
  return segments;
}

/** Labels are often users' text. A line break in one would pass for another choice, and Telegram refuses an empty one. */
function oneLine(label: string): string {
  const text = label.replace(/\s+/g, " ").trim() || "…";
  if (text.length <= LABEL_LENGTH) return text;
  return `${text.slice(0, graphemes.segment(text).containing(LABEL_LENGTH - 1)?.index)}…`;
}
