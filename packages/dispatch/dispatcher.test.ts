import { describe, expect, test } from "vitest";
import { z } from "zod";
import { alice, bot, command, event, message, picture, quote, setUp } from "./dispatch.fixture.ts";
import { arg } from "./index.ts";

const number = { n: z.number().optional() };

describe.each([{}, { routeIndexEnabled: false }, { matcherDispatchEnabled: false }])("with %o", (mode) => {
  test.each([
    ["/roll", { roll: "" }],
    ["  /ROLL  Two Dice ", { roll: "Two Dice" }],
    ["／ｒｏｌｌ　２０", { roll: "２０" }],
    ["/roll20", { roll: "20" }],
    ["/roll二十", { roll: "二十" }],
    ["/骰子20", { roll: "20" }],
    ["/roll6", { roll6: "" }],
    ["/roll66", { roll: "66" }],
    ["/rollback", {}],
    ["/roll-back", {}],
    ["/ping2", {}],
    ["/cmd10a", {}],
    ["/cmd1a", {}],
    ["/签到今天", { 签到: "今天" }],
    ["/签到排行榜", { 签到排行: "榜" }],
    ["/ΟΔΟΣ İİ", { οδος: "İİ" }],
    ["/𠮷x", { 𠮷: "x" }],
    ["roll", {}],
    ["/ roll", {}],
    ["please /roll", {}],
    [["/ping", alice, "x"], { ping: "x" }],
    [["/pi", picture, "ng"], {}],
    [[bot, " /ping"], { ping: "" }],
    [[alice, " ", bot, " /ping"], { ping: "" }],
    [[quote, alice, " /ping"], { ping: "" }],
    [[alice, " /ping"], {}],
    ["牛牛，/ping", { ping: "" }],
  ])("%j calls %j", (content, expected) => {
    const { add, rests } = setUp({ ...mode, nicknames: ["牛牛"] });
    add("roll", command("roll", number, ["骰子"]));
    add("cmd1", command("cmd1", number));
    for (const name of ["roll6", "ping", "签到", "签到排行", "οδος", "𠮷"]) add(name, command(name));
    expect(rests(content)).toEqual(expected);
  });

  test.each([
    [
      ["!", ""],
      ["！roll", "roll", "ROLL2"],
      ["/roll", "rolling"],
    ],
    [[], ["roll"], ["/roll"]],
  ])("prefixes %j", (commandPrefixes, calls, others) => {
    const { add, names } = setUp({ ...mode, commandPrefixes });
    add("roll", command("roll", number));
    expect([...calls, ...others].filter((text) => names(text).length > 0)).toEqual(calls);
  });

  test("text rules compare as written, and capture the longest text", () => {
    const { add, rests, select } = setUp(mode);
    add("exact", { kind: "exact", texts: ["hi"] });
    add("prefix", { kind: "prefix", texts: ["say", "say to"] });
    add("suffix", { kind: "suffix", texts: ["吗", "好吗"] });
    add("keyword", { kind: "keyword", texts: ["dog", "cat", "cats"] });
    expect(rests([bot, " hi "])).toEqual({ exact: "" });
    expect(rests("Hi")).toEqual({});
    expect(rests("hi there")).toEqual({});
    expect(rests("say to 你 好吗")).toEqual({ prefix: "你 好吗", suffix: "say to 你" });
    expect(select("my cats, a dog")).toMatchObject([{ keyword: "cats", rest: "my cats, a dog" }]);
  });

  test.each([/r(?<n>\d+)/g, /r(?<n>\d+)/y])("%s matches every time, and is left alone", (pattern) => {
    const { add, select } = setUp(mode);
    add("regex", { kind: "regex", pattern });
    expect(["r12", "r3"].map((text) => select([bot, " ", text])[0].match.groups.n)).toEqual(["12", "3"]);
    expect(pattern.lastIndex).toBe(0);
  });

  test.each([
    ["hello", {}, undefined],
    ["hello", { chat: "qq:private:200" }, "hello"],
    [[quote, "hello"], { quotesFleet: true }, "hello"],
    [["hello ", bot], {}, "hello"],
    [[bot], {}, ""],
    [[alice, "hello"], {}, undefined],
    ["OX: hello", {}, "hello"],
    ["oxen", {}, undefined],
    ["牛牛你好", {}, "你好"],
    ["你好牛牛", {}, undefined],
  ])("%j with %j addresses the bot with %j", (content, fields, rest) => {
    const { add, rests } = setUp({ ...mode, nicknames: ["牛", "牛牛", "Ox"] });
    add("addressed", { kind: "addressed" });
    expect(rests(content, fields).addressed).toBe(rest);
  });

  test("a blocker stops lower priorities, but not its equals or passives, and only if eligible", () => {
    const { add, names, dispatcher } = setUp(mode);
    add("passive", { kind: "passive" }, { priority: -1 });
    add("low", { kind: "keyword", texts: ["go"] });
    add("blocker", command("go"), { priority: 1, block: true });
    add("equal", { kind: "regex", pattern: /./ }, { priority: 1 });
    add("high", { kind: "suffix", texts: ["o"] }, { priority: 2 });
    expect(names("/go")).toEqual(["high", "blocker", "equal", "passive"]);
    const selection = dispatcher.select(message("/go"), ({ name }) => name !== "blocker");
    expect(selection.map(({ matcher }) => matcher.name)).toEqual(["high", "equal", "low", "passive"]);
  });

  test("a predicate's declared texts are part of its rule", () => {
    const { add, rests } = setUp(mode);
    add("when", { kind: "predicate", test: ({ text }) => !text.endsWith("!"), prefixes: ["go"], exact: ["stop"] });
    expect(["go on", "stop", "go!", "stop it"].map((text) => rests(text).when)).toEqual([
      "on",
      "",
      undefined,
      undefined,
    ]);
  });
});

test("notices and requests go by type, and never to passives", () => {
  const { add, names, dispatcher } = setUp();
  add("passive", { kind: "passive" });
  add("notices", { kind: "notice", types: [] });
  add("pokes", { kind: "notice", types: ["poked"] }, { priority: 1, block: true });
  add("joins", { kind: "request", types: ["join"] });
  const reached = (kind, type) => dispatcher.select(event(kind, type)).map(({ matcher }) => matcher.name);
  expect(reached("notice", "left")).toEqual(["notices"]);
  expect(reached("notice", "poked")).toEqual(["pokes"]);
  expect(reached("request", "join")).toEqual(["joins"]);
  expect(reached("request", "friend")).toEqual([]);
  expect(names("hi")).toEqual(["passive"]);
});

test("matchers come and go between events", () => {
  const { add, names } = setUp();
  add("short", command("签到"));
  expect(names("/签到排行")).toEqual(["short"]);
  const cancel = add("long", command("签到排行"));
  expect(names("/签到排行")).toEqual(["long"]);
  cancel();
  expect(names("/签到排行")).toEqual(["short"]);
});

test.each([
  ["throws", () => JSON.parse("{"), /JSON/],
  ["returns a promise", () => Promise.reject(new Error("late")), /returned a promise/],
])("a predicate that %s misses, is counted, and is logged once a minute", async (_, test, cause) => {
  const { add, names, logged, metrics, clock } = setUp();
  add("broken", { kind: "predicate", test }, { priority: 1, block: true });
  add("next", { kind: "exact", texts: ["hi"] });
  expect([names("hi"), names("hi")]).toEqual([["next"], ["next"]]);
  expect(logged).toMatchObject([{ matcher: "broken", err: { message: expect.stringMatching(cause) } }]);
  await clock.advance(60_000);
  names("hi");
  expect(logged).toHaveLength(2);
  expect(metrics.count("dropped_total", "predicate_failed")).toBe(3);
});

test("a text that a nickname hides is warned of", () => {
  const { add, logged } = setUp({ nicknames: ["牛牛"] });
  add("drink", { kind: "exact", texts: ["喝酒", "牛牛喝酒"] });
  add("sing", command("牛牛唱歌"));
  expect(logged).toMatchObject([{ matcher: "drink", text: "牛牛喝酒" }]);
});

test.each([
  [{ kind: "keyword", texts: ["a", ""] }, {}, /non-empty/],
  [{ kind: "prefix", texts: [] }, {}, /at least one/],
  [{ kind: "suffix", texts: "a" }, {}, /must be a list/],
  [{ kind: "exact", texts: ["hi "] }, {}, /Use "hi"/],
  [{ kind: "regex", pattern: "a" }, {}, /needs a pattern/],
  [{ kind: "predicate", test: async () => true }, {}, /cannot be async/],
  [{ kind: "predicate", test: () => true, prefixes: [""] }, {}, /non-empty/],
  [{ kind: "notice", types: ["poke"] }, {}, /no notice type "poke".*poked/],
  [{ kind: "passive" }, { block: true }, /cannot block/],
  [{ kind: "passive" }, { priority: Number.NaN }, /finite number/],
  [{ kind: "glob" }, {}, /no kind of rule/],
  [command(""), {}, /non-empty/],
  [command("/roll"), {}, /without its slash/],
  [command("a", {}, ["b  c"]), {}, /one space/],
  [command("a", z.object({})), {}, /plain object/],
  [command("a", { n: Number }), {}, /"n" of "a" must be a zod schema/],
  [command("a", { n: z.array(z.string()) }), {}, /one word/],
  [command("a", { text: arg.rest(), n: z.number() }), {}, /put it last/],
])("bad rule %# is refused", (rule, options, error) => {
  expect(() => setUp().add("bad", rule, options)).toThrow(error);
});
