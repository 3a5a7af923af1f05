import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { foldText } from "./characters.ts";
import { alice, bot, command, message, picture, quote, setUp } from "./dispatch.fixture.ts";
import { requiredTexts } from "./prefilter.ts";
import { SubstringTrie } from "./trie.ts";

const yes = { kind: "predicate", test: () => true };

test("the matchers considered do not grow with those registered", () => {
  const { add, names, metrics } = setUp();
  for (let i = 0; i < 2000; i++) {
    add(`command${i}`, command(`c${i}x`));
    add(`keyword${i}`, { kind: "keyword", texts: [`词${i}语`] });
    add(`regex${i}`, { kind: "regex", pattern: new RegExp(`^r${i} (\\d+)`) });
    add(`hinted${i}`, yes, { hints: [`/h${i}x <text>`] });
  }
  add("passive", { kind: "passive" });
  expect(names("今天天气不错")).toEqual(["passive"]);
  expect(names("/c7x 词1999语")).toEqual(["command7", "keyword1999", "passive"]);
  expect(metrics.count("matchers_considered_total")).toBe(4);
  expect(metrics.count("matchers_selected_total")).toBe(4);
  expect(metrics.count("route_index_hits_total")).toBe(1);
});

describe("hints", () => {
  function withHints(settings) {
    const world = setUp(settings);
    world.add("guard", yes, { hints: ["/guard"], priority: 1, block: true });
    world.add("weather", yes, { hints: ["/weather <city>", "天气 [城市]"], priority: 1 });
    world.add("roll", command("roll"));
    world.add("top", command("top"), { priority: 1 });
    world.add("slash", { kind: "prefix", texts: ["/"] }, { priority: 1 });
    return world;
  }

  test.each([
    ["hello", [], 0, 0],
    ["/weather Oslo", ["weather", "slash"], 1, 0],
    ["Weather", ["weather"], 1, 0],
    ["/天气北京", ["weather", "slash"], 1, 0],
    ["/roll", ["guard", "slash"], 1, 0],
    ["/top", ["top", "slash"], 1, 0],
    ["/rollback", ["guard", "weather", "slash"], 0, 1],
  ])("%s reaches %j", (text, expected, hits, fallbacks) => {
    const { names, metrics } = withHints({});
    expect(names(text)).toEqual(expected);
    expect(metrics.count("route_index_hits_total")).toBe(hits);
    expect(metrics.count("route_index_fallbacks_total")).toBe(fallbacks);
  });

  test("a strict index does not fall back, and without the index hints mean nothing", () => {
    expect(withHints({ routeIndexStrict: true }).names("/rollback")).toEqual(["slash"]);
    expect(withHints({ routeIndexEnabled: false }).names("hello")).toEqual(["guard", "weather"]);
  });

  test.each([[[]], [["Send any picture"]], [["<text>吗"]], [["/a|/b"]], [["/go", "or just ask"]]])(
    "with %j a predicate is always asked",
    (hints) => {
      const { add, names } = setUp({ routeIndexStrict: true });
      add("asked", yes, { hints });
      expect(names("hello")).toEqual(["asked"]);
    },
  );

  test("one may start with a nickname", () => {
    const { add, names } = setUp({ nicknames: ["牛牛"] });
    add("drink", yes, { hints: ["牛牛喝酒"] });
    expect([names("牛牛喝酒"), names("牛牛你好")]).toEqual([["drink"], []]);
  });
});

test.each([
  [/^roll (\d+)/, ["roll "]],
  [/^(查|看)天气/, ["查天气", "看天气"]],
  [/\d+ colou?rs/i, [" colours", " colors"]],
  [/(?:ab)+c|xyz/, ["ab", "xyz"]],
  [/(?<!not )ok/, ["ok"]],
  [/a|\d/, undefined],
  [/(abc)?/, undefined],
  [/[^a]/, undefined],
  [/σ/i, undefined],
])("%s requires %j", (pattern, texts) => {
  expect(requiredTexts(pattern)).toEqual(texts);
});

test("whatever a regex takes for an ASCII letter folds to that letter", () => {
  const everyUnit = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code)).join(" ");
  for (const letter of "abcdefghijklmnopqrstuvwxyz") {
    expect(foldText(everyUnit.match(new RegExp(letter, "giu")).join(""))).toMatch(new RegExp(`^${letter}+$`));
  }
});

const textFrom = (units, minLength, maxLength) =>
  fc.array(fc.constantFrom(...units), { minLength, maxLength }).map((parts) => parts.join(""));

test("the substring trie finds what includes() finds", () => {
  const keys = fc.uniqueArray(textFrom(["a", "b", "词"], 1, 5));
  fc.assert(
    fc.property(keys, textFrom(["a", "b", "词", "x"], 0, 20), (keys, text) => {
      const found = [];
      new SubstringTrie(keys.map((key) => [key, key])).search(text, { visit: (key) => found.push(key) });
      expect(found.sort()).toEqual(keys.filter((key) => text.includes(key)).sort());
    }),
    { numRuns: 500 },
  );
});

// Letters that pass for one another in some case or width, by group.
const LOOKALIKES = ["aAａ", "kK\u212a", "sSſ", "ßẞ", "iIİı", "σςΣ", "\u0390\u1fd3", "𐐀𐐨", "1１", "签", "𠮷", "🎲"].map(
  (group) => [...group],
);
const disguise = (text, pick) =>
  [...text]
    .map((letter, i) => {
      const group = LOOKALIKES.find((group) => group.includes(letter)) ?? [letter];
      return group[(pick + i) % group.length];
    })
    .join("");

const word = textFrom(LOOKALIKES.flat(), 1, 3);

function patternsOf(word) {
  const { source } = fc.letrec((tie) => ({
    source: fc.array(tie("part"), { minLength: 1, maxLength: 3 }).map((parts) => parts.join("")),
    part: fc.oneof(
      { maxDepth: 2 },
      word,
      fc.constantFrom("^", "$", "\\b", ".", "\\d", "\\s*", "|", "(.)\\1"),
      fc.tuple(fc.constantFrom("[", "[^"), word).map(([open, letters]) => `${open}${letters}]`),
      fc.tuple(word, fc.constantFrom("?", "*", "+", "{0}", "{2}")).map((parts) => parts.join("")),
      fc.tuple(tie("source"), fc.constantFrom("", "?", "{0,2}", "{1,2}")).map(([inner, times]) => `(${inner})${times}`),
      fc.tuple(fc.constantFrom("=", "!", "<=", "<!"), tie("source")).map(([look, inner]) => `(?${look}${inner})`),
    ),
  }));
  const flags = fc.constantFrom("", "i", "iu", "iv", "u", "g", "y", "im", "s");
  return fc.tuple(source, flags).map(([source, flags]) => new RegExp(source, flags));
}

/** Rules and messages are made of the same few words, so that they often meet. */
function scenarioOf(vocabulary) {
  const word = fc.constantFrom(...vocabulary);
  const texts = fc.array(word, { minLength: 1, maxLength: 2 });
  const plain = fc.oneof(
    fc
      .tuple(word, fc.constantFrom(undefined, { n: z.number() }), fc.array(word, { maxLength: 1 }))
      .map((parts) => command(...parts)),
    fc.record({ kind: fc.constantFrom("exact", "prefix", "suffix", "keyword"), texts }),
    fc.record({ kind: fc.constant("regex"), pattern: patternsOf(word) }),
    fc.record({ prefixes: texts, exact: texts }, { requiredKeys: [] }).map((declared) => ({
      ...declared,
      kind: "predicate",
      test: ({ text }) => text.length % 3 > 0,
    })),
    fc.constantFrom({ kind: "addressed" }, { kind: "passive" }),
  );
  const hinted = fc.constantFrom("go", "签").map((name) => ({
    rule: { kind: "predicate", test: ({ text }) => text.startsWith(name) || text.startsWith(`/${name}`) },
    hints: [`${name} <text>`],
  }));
  const matcher = fc.record({
    source: fc.oneof({ arbitrary: plain.map((rule) => ({ rule })), weight: 5 }, hinted),
    priority: fc.integer({ min: 0, max: 2 }),
    block: fc.constantFrom(false, false, true),
  });
  const typed = fc.oneof(
    word,
    fc.tuple(word, fc.nat(3)).map((parts) => disguise(...parts)),
  );
  const content = fc
    .tuple(
      fc.constantFrom([], [], [], [bot, " "], [alice], [quote, alice], ["Ox, "]),
      fc.constantFrom("", "", "/", "／", "!"),
      fc.array(
        fc.oneof({ arbitrary: typed, weight: 3 }, fc.constantFrom(" ", "　", "\n", "go", "签", alice, picture)),
        { maxLength: 4 },
      ),
    )
    .map((parts) => parts.flat());
  return fc.record({
    commandPrefixes: fc.constantFrom(["/"], ["/", ""], ["!", "/"]),
    matchers: fc.array(matcher, { minLength: 4, maxLength: 12 }),
    contents: fc.array(content, { minLength: 20, maxLength: 20 }),
  });
}

test("every mode selects what the plain scan selects, with the same captures", () => {
  const kindsSeen = new Set();
  const scenario = fc.array(word, { minLength: 2, maxLength: 4 }).chain(scenarioOf);
  fc.assert(
    fc.property(scenario, ({ commandPrefixes, matchers, contents }) => {
      const run = (mode) => {
        const { add, dispatcher } = setUp({ ...mode, commandPrefixes, nicknames: ["ox"] });
        matchers.forEach(({ source: { rule, hints = [] }, priority, block }, name) => {
          add(name, rule, { hints, priority, block: block && rule.kind !== "passive" });
        });
        return contents.map((content) =>
          dispatcher.select(message(content)).map(({ matcher, rest, keyword, match, call }) => {
            kindsSeen.add(matcher.rule.kind);
            return [matcher.name, rest, keyword, match?.index, match?.slice(), call?.nameEnd];
          }),
        );
      };
      const plain = run({ matcherDispatchEnabled: false });
      for (const routeIndexEnabled of [true, false]) {
        for (const routeIndexStrict of [true, false])
          expect(run({ routeIndexEnabled, routeIndexStrict })).toEqual(plain);
      }
    }),
    { numRuns: 300 },
  );
  expect(kindsSeen.size).toBe(9);
});
