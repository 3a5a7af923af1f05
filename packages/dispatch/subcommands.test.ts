import { expect, test } from "vitest";
import { z } from "zod";
import { alice, bot, command, setUp } from "./dispatch.fixture.ts";
import { arg, parseArguments, usageOf } from "./index.ts";

test.each([
  ["/todo", { todo: "" }],
  ["/todo add milk", { add: "milk" }],
  ["／TODO　\n Add  milk", { add: "milk" }],
  ["/todo add all x", { all: "x" }],
  ["/todo address", { todo: "address" }],
  ["/todoadd", {}],
  ["/待办添加牛奶", { add: "牛奶" }],
  ["/待办 添加 牛奶", { add: "牛奶" }],
  ["/待办", {}],
  [["/todo ", alice, " add"], { todo: "add" }],
])("%j calls the longest name, with or without the index", (content, expected) => {
  for (const matcherDispatchEnabled of [true, false]) {
    const { add, rests } = setUp({ matcherDispatchEnabled });
    add("todo", command("todo"));
    add("add", command("todo add", undefined, ["待办 添加"]));
    add("all", command("todo add all"));
    expect(rests(content)).toEqual(expected);
  }
});

const rule = {
  ...command("go far", { step: z.number(), text: arg.rest().optional() }),
  options: { dryRun: z.boolean(), n: z.int().default(1), to: arg.user().optional(), tag: z.string().optional() },
};

test.each([
  ["-5", { step: -5, dryRun: false, n: 1 }],
  ["--dry-run 2 -n 3", { step: 2, dryRun: true, n: 3 }],
  ["—DRY-RUN=no －ｎ＝-3 2", { step: 2, dryRun: false, n: -3 }],
  ['2 --tag="a b" say --dry-run', { step: 2, dryRun: false, n: 1, tag: "a b", text: "say --dry-run" }],
  ["2 -- --dry-run", { step: 2, dryRun: false, n: 1, text: "--dry-run" }],
  [["2 ", bot, " --to ", alice], { step: 2, dryRun: false, n: 1, to: alice.user }],
  ["2 --loud", "There is no option --loud"],
  ["2 --constructor", "There is no option --constructor"],
  ["2 --tag", "--tag: Missing"],
  ["2 --tag --dry-run", "--tag: Missing"],
  ["2 -n x", expect.stringMatching(/^-n: .*number/)],
])("options in %j", (typed, expected) => {
  const { add, select } = setUp();
  add("go", rule);
  const parsed = parseArguments(select(["/go far ", typed].flat())[0]);
  expect(parsed.ok ? { ...parsed.args, ...parsed.options } : parsed.problem).toEqual(expected);
});

test("the usage line shows the options, before text that would swallow them", () => {
  const usage = "/go far <step> [--dry-run] [-n <n>] [--to <to>] [--tag <tag>] [text...]";
  expect(usageOf(rule, { commandPrefixes: ["/"] })).toBe(usage);
});

test.each([
  [{ text: arg.rest() }, /one word/],
  [{ "2x": z.string() }, /letter first/],
  [{ loud: true }, /zod schema/],
])("unusable options are refused", (options, message) => {
  expect(() => setUp().add("go", { ...command("go"), options })).toThrow(message);
});
