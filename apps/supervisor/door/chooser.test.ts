import { expect, test } from "vitest";
import { ManualClock } from "#time";
import { Chooser } from "./chooser.ts";

const LIVE = ["a", "b", "c"];
const guess = (account, live = LIVE) => new Chooser(new ManualClock()).choose(account, undefined, live);
const otherThan = (shard) => LIVE.find((name) => name !== shard);

test("guesses are spread, and a lost shard moves only its own accounts", () => {
  const accounts = Array.from({ length: 60 }, (_, i) => `${10_000 + i}`);
  expect(new Set(accounts.map((account) => guess(account)))).toEqual(new Set(LIVE));
  const staying = accounts.filter((account) => guess(account) !== "c");
  expect(staying.map((account) => guess(account, ["b", "a"]))).toEqual(staying.map((account) => guess(account)));
});

test("an account's second socket follows its first when the hub comes or goes between them", async () => {
  const clock = new ManualClock();
  const chooser = new Chooser(clock);
  const placed = otherThan(guess("1"));
  expect([undefined, placed].map((said) => chooser.choose("1", said, LIVE))).toEqual([guess("1"), guess("1")]);
  await clock.advance(2000);
  expect([placed, undefined].map((said) => chooser.choose("1", said, LIVE))).toEqual([placed, placed]);
});

test("a move by the hub holds at once, but never to a shard that is not live", () => {
  const chooser = new Chooser(new ManualClock());
  expect(["a", "b", "gone"].map((said) => chooser.choose("1", said, LIVE))).toEqual(["a", "b", "b"]);
  expect(chooser.choose("1", "a", [])).toBeUndefined();
});
