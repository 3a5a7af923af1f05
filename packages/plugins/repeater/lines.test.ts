import { expect, test } from "vitest";
import { lineOf, startingWith } from "./lines.ts";

const commands = startingWith(["roll", "签到", "c++"]);
const read = (text) => lineOf(text, commands);

test.each([
  ...["/help", "／help", "!ban", "#签到", "牛牛 /roll", "roll20", "ROLL 3", "签到今天", "c++ x"],
  ...["@all hi", "＠全体成员", "[CQ:face,id=1]", "see t.me", "https://例子.中国/", "138 001 380 00", "code 4821"],
  ...["evil。com", "evil.\u200bcom", "48\u200b21", "\u200b/help"],
  ...["a\0b", "\ud83d", " ", "x".repeat(81), "ﷺ".repeat(10)],
])("%j is not learned", (text) => expect(read(text)).toBeUndefined());

test.each([
  ["Good morning!", "good,  MORNING"],
  ["今天吃什么", "今天吃什么呀？"],
  ["Ну привет", "привет)"],
  ["rollback", "Rollback."],
  ["666", "６６６"],
  ["？", "?"],
])("%j and %j are one cue", (one, other) => expect(read(one).cue).toBe(read(other).cue));

test.each([
  ["😂", "😭"],
  ["我了解", "我解"],
])("%j and %j are two cues", (one, other) => expect(read(one).cue).not.toBe(read(other).cue));
