import fc from "fast-check";
import { expect, test } from "vitest";
import { toSegments } from "#chat";
import { runs } from "../../test/support/spoil.ts";
import { partsOf, render } from "./parts.ts";
import { lengthOf, split } from "./split.ts";

const CHARACTERS = ["a", " ", "\n", "字", "𠮷", "👩‍👩‍👧", "e\u0301", "🇷🇺"];
const parts = (content) => partsOf("tg:private:1", toSegments(content));
const image = { type: "image", url: "https://example.invalid/cat.png" };
const buttons = (text) => ({ type: "buttons", rows: [[], [{ label: "Go", text }]] });

test("splitting loses nothing, and cuts no character or mention", () => {
  const words = fc.array(fc.constantFrom(...CHARACTERS), { maxLength: 200, size: "max" }).map((all) => all.join(""));
  const characters = (pieces) =>
    pieces.flatMap((piece) =>
      piece.user ? piece : [...new Intl.Segmenter().segment(piece)].map(({ segment }) => segment),
    );
  fc.assert(
    fc.property(fc.array(words, { maxLength: 4 }), fc.integer({ min: 64, max: 150 }), (texts, limit) => {
      const pieces = texts.flatMap((text) => [text, { user: "tg:1" }]);
      const parts = split(pieces, limit);
      expect(characters(parts.flat())).toEqual(characters(pieces));
      expect(Math.max(...parts.map(lengthOf))).toBeLessThanOrEqual(limit);
    }),
    runs(50),
  );
});

test("a lone text is sent as it would be among other segments", () => {
  const attempt = (segments) => {
    try {
      return partsOf("tg:private:1", segments);
    } catch (error) {
      return error.message;
    }
  };
  const repeats = fc.constantFrom(0, 1, 4096, 4097);
  fc.assert(
    fc.property(fc.constantFrom(...CHARACTERS), repeats, (character, count) => {
      const segment = { type: "text", text: character.repeat(count) };
      expect(attempt([segment])).toEqual(attempt([segment, { type: "face", id: "1" }]));
    }),
    { numRuns: 40 },
  );
});

test("a line's end is the best place to split, and one endless character is cut between code points", () => {
  expect(split(["aaaaaa\nb b bbbbb"], 10)).toEqual([["aaaaaa\n"], ["b b bbbbb"]]);
  const mark = "\u{1d165}";
  expect(split([`a${mark.repeat(3)}`], 4)).toEqual([[`a${mark}`], [mark.repeat(2)]]);
});

test("the quote goes with the first part and the buttons with the last", () => {
  const [first, last, ...more] = parts([{ type: "quote", id: "7" }, buttons("go"), "x".repeat(4097)]);
  expect([first.quote, first.keyboard, last.quote, more]).toEqual([7, undefined, undefined, []]);
  expect(last).toEqual({ pieces: ["x"], keyboard: [[{ text: "Go", callback_data: "go" }]] });
});

test("text is a caption while it fits, and otherwise keeps its place", () => {
  const shape = (content) => parts(content).map(({ pieces, attachment }) => `${attachment?.kind} ${lengthOf(pieces)}`);
  expect(shape(["x".repeat(1024), image])).toEqual(["photo 1024"]);
  expect(shape(["x".repeat(1025), image])).toEqual(["undefined 1025", "photo 0"]);
  expect(shape([image, "\n", image, "x"])).toEqual(["photo 0", "photo 0", "undefined 1"]);
});

test("half a character is replaced, as Telegram would refuse it", () => {
  expect(render(["\ud83d 😀"]).text).toBe("\ufffd 😀");
});

test.each([
  [" \n", /empty/],
  [buttons("字".repeat(22)), /"Go" is 66 bytes/],
  [{ type: "file", url: "file:///notes.txt" }, /give its `bytes`/],
  [{ type: "image", ref: "a-qq-handle" }, /give its `bytes`/],
  [{ type: "mention", user: "qq:12345" }, /not a Telegram user/],
  [{ type: "raw", kind: "json", data: {} }, /cannot send/],
  [{ type: "nonsense" }, /no segment type/],
])("%j is refused before it is queued", (content, message) => {
  expect(() => parts(content)).toThrow(message);
});

test("splitting loses nothing of any text, broken ones included", () => {
  const unit = fc.constantFrom(..."a \n\r\0\u0301\u200d", "\ud83c", "\udfb2", "🇷", "👩");
  fc.assert(
    fc.property(
      fc.array(fc.string({ unit, maxLength: 30, size: "max" })),
      fc.integer({ min: 2, max: 12 }),
      (texts, limit) => {
        const parts = split(texts, limit);
        expect([parts.flat().join(""), parts.every((part) => lengthOf(part) <= limit)]).toEqual([texts.join(""), true]);
      },
    ),
    runs(100),
  );
});
