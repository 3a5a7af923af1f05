import fc from "fast-check";
import { expect, test } from "vitest";
import { toCq } from "../../test/support/fleet/content.js";
import { runs } from "../../test/support/spoil.ts";
import { parseCq } from "./cq.ts";
import { MAX_DEPTH, parseFrame } from "./frame.ts";
import { decodeSegments } from "./segments-in.ts";
import { serveGroup } from "./server.fixture.ts";
import { BadFrame } from "./wire.ts";

const pieces = (...parts) => fc.array(fc.constantFrom(...parts), { maxLength: 12 }).map((list) => list.join(""));
const tricky = pieces(..."[],=&a 好\r\n", "[CQ:", "at,qq=", "1", "&amp;", "&#91;", "&#44;", "__proto__");
const segment = fc.oneof(
  fc.record({ type: fc.constant("text"), data: fc.record({ text: tricky }) }),
  fc.record({
    type: fc.constantFrom("at", "image", "reply", "json"),
    data: fc.dictionary(fc.constantFrom("qq", "file", "url", "id"), tricky),
  }),
);

test("a CQ string and its array decode alike", () => {
  fc.assert(
    fc.property(fc.array(segment), (segments) => {
      expect(decodeSegments(toCq(segments))).toEqual(decodeSegments(segments));
    }),
    runs(1000),
  );
});

test("any string parses, to something that survives being written again", () => {
  fc.assert(
    fc.property(tricky, (text) => {
      expect(decodeSegments(toCq(parseCq(text, 100)))).toEqual(decodeSegments(text));
    }),
    runs(2000),
  );
});

test("a flood of unfinished codes is text", () => {
  const text = "[CQ:a,b=c".repeat(200_000);
  expect(decodeSegments(text)).toEqual([{ type: "text", text }]);
});

test("a path on the client's disk is not a URL", () => {
  const data = { file: "a.txt", file_id: "id", url: "file:///a.txt", file_size: "3" };
  expect(decodeSegments([{ type: "file", data }])).toEqual([{ type: "file", ref: "id", name: "a.txt", size: 3 }]);
});

test("depth is judged by structure, whatever the strings hold", () => {
  fc.assert(
    fc.property(pieces(...'[]{}"\\'), fc.integer({ min: MAX_DEPTH - 2, max: MAX_DEPTH + 2 }), (text, depth) => {
      const noise = JSON.stringify(text.repeat(50));
      const frame = Buffer.from(`{${noise}:${"[".repeat(depth - 1)}${noise}${"]".repeat(depth - 1)}}`);
      if (depth > MAX_DEPTH) expect(() => parseFrame(frame)).toThrow("nested");
      else expect(parseFrame(frame)).toEqual(JSON.parse(frame.toString()));
    }),
  );
});

test("any bytes give an object or a BadFrame", () => {
  const bytes = fc.oneof(fc.uint8Array(), fc.json(), pieces(...'{}[]":,a1\\'));
  fc.assert(
    fc.property(bytes, (frame) => {
      let outcome;
      try {
        outcome = parseFrame(Buffer.from(frame));
      } catch (error) {
        outcome = error;
      }
      expect([Object, BadFrame]).toContain(Object.getPrototypeOf(outcome).constructor);
    }),
    runs(1000),
  );
});

test("events with any field spoilt are passed on well formed, or counted as bad input", async () => {
  const { bots, group, events, settled, dropped, accounts } = await serveGroup(["napcat"]);
  const [bot] = bots;
  const to = [];
  const samples = [
    group.say("alice", "hi", { to }),
    bot.chatWith("alice").say("hi", { to }),
    group.mute(bot, 5, { to }),
    group.poke("alice", bot, { to }),
    group.kick("bob", { to }),
    group.askToJoin("bob", { to }),
  ].map((copies) => copies.copyFor(bot));
  const keys = fc.constantFrom(...new Set(samples.flatMap(Object.keys)));
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.array(segment), fc.integer(), tricky);
  const spoilt = fc.tuple(fc.constantFrom(...samples), fc.dictionary(keys, value, { maxKeys: 3 }));
  for (const [sample, changes] of fc.sample(spoilt, 3000)) bot.emit({ ...sample, ...changes });
  await settled();

  expect([dropped("event_failed"), accounts.onlineCount]).toEqual([0, 1]);
  expect(Math.min(events.length, dropped("frame_malformed"))).toBeGreaterThan(100);
  const wellFormed = ({ chat, user, time }) =>
    /^qq:(group|private):\d+$/.test(chat) && /^qq:\d+$/.test(user) && Number.isSafeInteger(time);
  expect(events.filter((event) => !wellFormed(event))).toEqual([]);
});
