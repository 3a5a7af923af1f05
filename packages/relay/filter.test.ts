import { expect, it } from "vitest";
import { ManualClock } from "#time";
import { Filter } from "./filter.ts";

const NONE = { prefixes: [], keywords: [], fanout: [], needsAdmin: [] };
const GAMES = { prefixes: ["/", "牛牛唱歌"], keywords: ["Dice"], fanout: ["/all", "报数"], needsAdmin: ["ban"] };

const filterOf = (upstream, clock = new ManualClock()) =>
  new Filter({ ...NONE, ...upstream }, { nicknames: ["牛牛"], relayFollowUpSec: 120 }, clock);
const message = (text, user = "qq:5", chat = "qq:group:1") => ({ kind: "message", chat, user, text });

it.each([
  ["hello", undefined],
  [" /roll20", "chosen"],
  ["牛牛唱歌 x", "chosen"],
  ["牛牛，/roll", "chosen"],
  ["two dICE", "chosen"],
  ["/all", "fanout"],
  ["/allow", "chosen"],
  ["牛牛报数吧", "fanout"],
  ["ban bob", "admin"],
  ["banana", undefined],
])("wants %j from: %s", (text, want) => {
  expect(filterOf(GAMES).want(message(text))).toBe(want);
});

it("lets a person who matched go on in that chat, for a while that only a match renews", async () => {
  const clock = new ManualClock();
  const filter = filterOf(GAMES, clock);
  filter.want(message("/weather"));
  await clock.advance(119_000);
  const others = [message("Paris", "qq:6"), message("Paris", "qq:5", "qq:group:2")];
  expect([message("Paris"), ...others].map((one) => filter.want(one))).toEqual(["chosen", undefined, undefined]);
  await clock.advance(1000);
  expect(filter.want(message("Paris"))).toBeUndefined();
});

it("limits every kind of event to its chats and accounts, and only messages to its texts", () => {
  const filter = filterOf({ ...GAMES, chats: ["qq:group:1"], accounts: ["qq:9"] });
  expect(filter.want(message("/all", "qq:5", "qq:group:2"))).toBeUndefined();
  expect(["qq:group:1", "qq:group:2"].map((chat) => filter.want({ kind: "notice", chat }))).toEqual([
    "chosen",
    undefined,
  ]);
  expect(["qq:9", "qq:8"].map((account) => filter.admits(account))).toEqual([true, false]);
});
