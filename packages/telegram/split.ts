import type { UserId } from "#chat";

export interface Mention {
  readonly user: UserId;
}

export type Piece = string | Mention;

/** A mention counts as this long whatever the name, so that a message splits in the same places every time. */
export const MENTION_LENGTH = 64;

const graphemes = new Intl.Segmenter();

export const lengthOf = (pieces: readonly Piece[]) =>
  pieces.reduce((sum, piece) => sum + (typeof piece === "string" ? piece.length : MENTION_LENGTH), 0);

/** Runs of at most `limit` UTF-16 units. Nothing is lost, and no character or mention is cut. */
export function split(pieces: readonly Piece[], limit: number): Piece[][] {
  let run: Piece[] = [];
  let room = limit;
  const runs = [run];
  for (let piece of pieces) {
    while (lengthOf([piece]) > room) {
      if (typeof piece === "string") {
        const end = cutWithin(piece, room, run.length === 0);
        if (end > 0) run.push(piece.slice(0, end));
        piece = piece.slice(end);
      }
      run = [];
      room = limit;
      runs.push(run);
    }
    run.push(piece);
    room -= lengthOf([piece]);
  }
  return runs;
}

/** The end of as much of `text` as fits: after a line if that wastes little, else a word, else a character. */
function cutWithin(text: string, room: number, mustTakeSome = true): number {
  if (text.length <= room) return text.length;
  const head = text.slice(0, room);
  const gap = [head.lastIndexOf("\n"), head.lastIndexOf(" ")].find((at) => at >= room / 2);
  const wanted = gap === undefined ? room : gap + 1;
  const end = graphemes.segment(text.slice(0, wanted + 2)).containing(wanted)?.index ?? 0;
  if (end > 0 || !mustTakeSome) return end;
  // One character with more marks than a message holds.
  return /[\ud800-\udbff]$/.test(head) ? room - 1 : room;
}

export const shorten = (text: string, limit: number) => text.slice(0, cutWithin(text, limit));
