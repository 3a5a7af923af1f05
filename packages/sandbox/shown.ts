import type { Segment, UserId } from "#chat";
import type { Line } from "./transcript.ts";

/** With these, a whole view fits one message between a worker and the hub. */
const MAX_PARTS = 40;
const MAX_CHARACTERS = 4000;

export type ShownPart =
  | { readonly type: "text" | "mention"; readonly text: string }
  /** Its bytes are fetched apart. */
  | { readonly type: "image"; readonly segment: number }
  | { readonly type: "buttons"; readonly rows: readonly (readonly { label: string; text: string | null }[])[] }
  /** What the page can only name. */
  | { readonly type: "other"; readonly kind: string; readonly text: string };

export interface ShownLine extends Pick<Line, "number" | "chat" | "sender" | "time" | "recalled" | "reactions"> {
  readonly name: string;
  readonly account: UserId | null;
  readonly quotes: number | null;
  readonly parts: readonly ShownPart[];
}

/** A line as the console draws it. */
export function shown(line: Line, nameOf: (user: UserId) => string): ShownLine {
  let room = MAX_CHARACTERS;
  const cut = (given: unknown) => {
    const text = String(given);
    const kept = text.length > room ? `${text.slice(0, room)}…` : text;
    room = Math.max(0, room - text.length);
    return kept;
  };

  const partOf = (segment: Segment, index: number): ShownPart => {
    switch (segment.type) {
      case "text":
        return { type: "text", text: cut(segment.text) };
      case "mention":
        return { type: "mention", text: cut(nameOf(segment.user)) };
      case "mention-all":
        return { type: "mention", text: "all" };
      case "buttons": {
        const rows = segment.rows.map((row) =>
          row.map((button) => ({ label: cut(button.label), text: "text" in button ? button.text : null })),
        );
        return { type: "buttons", rows };
      }
      default: {
        if (segment.type === "image" && segment.bytes) return { type: "image", segment: index };
        const { name, url, kind, id } = Object(segment);
        return { type: "other", kind: segment.type, text: cut(name ?? url ?? kind ?? id ?? "") };
      }
    }
  };

  const { number, chat, sender, time, recalled, reactions, account = null, quotes = null } = line;
  const parts = recalled ? [] : line.segments.slice(0, MAX_PARTS).map(partOf);
  return { number, chat, sender, name: nameOf(sender), account, time, quotes, recalled, reactions, parts };
}
