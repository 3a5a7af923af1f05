import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { runs } from "../../test/support/spoil.ts";
import { alice, bot, command, picture, quote, setUp } from "./dispatch.fixture.ts";
import { arg, parseArguments, usageOf } from "./index.ts";

function parserOf(args) {
  const { add, select } = setUp({ nicknames: ["ox"] });
  add("go", command("go", args));
  return (content) => {
    const parsed = parseArguments(select(content)[0]);
    return parsed.ok ? parsed.args : parsed.problem;
  };
}

const pair = { a: z.string(), b: z.string() };
const ban = { who: arg.user(), minutes: z.int().min(1).default(10) };
const say = { to: z.string(), text: arg.rest().max(20).optional() };

test.each([
  [pair, "／GO　Ａb\nİ", { a: "Ａb", b: "İ" }],
  [pair, `/go "a b" 'c d'`, { a: "a b", b: "c d" }],
  [pair, "/go “a b” ‘it’s so’", { a: "a b", b: "it’s so" }],
  [pair, "/go 「你 好」『再 见』", { a: "你 好", b: "再 见" }],
  [pair, "/go don't won't", { a: "don't", b: "won't" }],
  [pair, "/go 'tis \"", { a: "'tis", b: '"' }],
  [pair, '/go "" x', { a: "", b: "x" }],
  [pair, ["/go a", "a", picture, "b"], { a: "aa", b: "b" }],
  [pair, [quote, alice, " ox, /go a ", bot, " b ", bot], { a: "a", b: "b" }],
  [pair, ["/go a ", alice], "b: Expected text, not a mention"],
  [pair, "/go a", "b: Missing"],
  [pair, "/go a b c", "Too many arguments"],
  [pair, ["/go a b", alice], "Too many arguments"],
  [undefined, "/go a b c", {}],
  [{}, "/go a b c", {}],
  [ban, ["/go", alice, "5"], { who: "qq:201", minutes: 5 }],
  [ban, [bot, "/go ", bot], { who: "qq:100", minutes: 10 }],
  [ban, "/go １２３４５ ７", { who: "qq:12345", minutes: 7 }],
  [ban, "/go alice", "who: Expected a mention or a user number"],
  [ban, "/go 12345 0", expect.stringMatching(/^minutes: Too small/)],
  [ban, "/go 12345 0x10", expect.stringMatching(/^minutes: .*expected number/)],
  [{ who: arg.user().optional() }, ["/go", alice], { who: "qq:201" }],
  [{ who: arg.user().optional() }, "/go", { who: undefined }],
  [{ who: arg.user().or(z.literal("all")) }, ["/go", alice], { who: "qq:201" }],
  [say, '/go x  "A"  ｂ\nc ', { to: "x", text: '"A"  ｂ\nc' }],
  [say, "/go x", { to: "x", text: undefined }],
  [say, `/go x ${"y ".repeat(20)}`, expect.stringMatching(/^text: Too big/)],
  [{ text: arg.rest().transform((text) => text.split(" ")) }, "/go a b", { text: ["a", "b"] }],
  [{ n: z.number() }, "/go -1.5", { n: -1.5 }],
  [{ n: z.coerce.number().default(6) }, "/go20", { n: 20 }],
  [{ n: z.bigint() }, "/go 9007199254740993", { n: 9007199254740993n }],
  [{ s: z.coerce.string() }, "/go", "s: Missing"],
  [{ a: z.boolean(), b: z.coerce.boolean() }, "/go 开 OFF", { a: true, b: false }],
  [{ a: z.coerce.boolean() }, "/go maybe", "a: Expected yes or no"],
  [{ a: z.enum(["on", "1"]).catch("1"), b: z.literal([6, 20]) }, "/go on 20", { a: "on", b: 20 }],
  [{ n: z.number().or(z.literal("all")) }, "/go 3", { n: 3 }],
])("arguments, case %#", (args, content, expected) => {
  expect(parserOf(args)(content)).toEqual(expected);
});

test("a second copy of the package makes schemas that this one knows", async () => {
  vi.resetModules();
  const other = await import("./index.ts");
  expect(other.arg).not.toBe(arg);
  const parse = parserOf({ who: other.arg.user(), why: other.arg.rest().default("") });
  expect(parse(["/go", alice, " too loud"])).toEqual({ who: "qq:201", why: "too loud" });
});

test("usage shows what is optional and what takes the rest", () => {
  expect(usageOf(command("ban", ban), { commandPrefixes: ["!", "/"] })).toBe("!ban <who> [minutes]");
  expect(usageOf(command("say", say), { commandPrefixes: [] })).toBe("say <to> [text...]");
});

test("any text comes back from between quotes, and as the rest", () => {
  const parse = parserOf({ a: z.string(), rest: arg.rest().default("") });
  const text = fc.string({ unit: "binary" });
  fc.assert(
    fc.property(text, text, fc.constantFrom('""', "“”", "「」"), (a, rest, [open, close]) => {
      fc.pre(!a.includes(close));
      expect(parse(`/go ${open}${a}${close} ${rest}`)).toEqual({ a, rest: rest.trim() });
    }),
  );
});

test("any input gives a problem, or arguments that lose nothing but quotes and spaces", () => {
  const optional = z.string().default("");
  const parse = parserOf({ a: optional, b: optional, rest: arg.rest().default("") });
  const piece = fc.constantFrom(..."\"'“”‘’「」 　\na1İ🎲\\", "\ud83c", alice, bot, picture);
  const bare = (text) => text.replace(/["'“”‘’「」\s]/g, "");
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 20, size: "max" }), (pieces) => {
      const parsed = parse(["/go ", ...pieces]);
      if (typeof parsed === "string") expect(pieces).toContain(alice);
      else
        expect(bare(Object.values(parsed).join(""))).toBe(bare(pieces.filter((p) => typeof p === "string").join("")));
    }),
    { numRuns: 1000 },
  );
});

test("any mix of options and words gives a short problem, or values that their schemas allow", () => {
  const args = { n: z.number().optional(), who: arg.user().optional() };
  const options = { v: z.boolean(), big: z.bigint().optional(), dryRun: z.enum(["a", "b"]).optional() };
  const { add, select } = setUp();
  add("go", { ...command("go", args), options });
  const words = ["-v", "--big", "--dry-run", "—V", "--", "--constructor", "--__proto__", "=", "＝", "1", "-.5", "a"];
  const piece = fc.constantFrom(...words, ..."    '“”", "9".repeat(400), "\0", "\ud83c", alice, bot, picture);
  const shape = z.object({ args: z.strictObject(args), options: z.strictObject(options) });
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const parsed = parseArguments(select(["/go ", ...pieces])[0]);
      expect(parsed.ok ? shape.safeParse(parsed).success : parsed.problem.length < 200).toBe(true);
    }),
    runs(1000),
  );
});
