import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { builtIn, Catalog, canonicalTag, checkInput, languageOf } from "#i18n";
import { scratchFolder } from "../../test/support/scratch.ts";
import { runs } from "../../test/support/spoil.ts";
import { readLanguageFile } from "./file.ts";

function folderOf(files) {
  const folder = join(scratchFolder(onTestFinished), "我的 locales");
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

const catalogOf = (files) => new Catalog(pathToFileURL(folderOf(files)), builtIn());

test.each(["packages/i18n/locales", "packages/plugins/locales", "examples/todo/locales"])(
  "%s has the same messages and variables in English, Chinese and Russian",
  (folder) => {
    const [en, zh, ru] = ["en", "zh", "ru"].map((language) => {
      const { ids, variables } = readLanguageFile(`${folder}/${language}.ftl`, language);
      return [[...ids].sort(), [...variables.keys()].sort()];
    });
    expect(en[0].length).toBeGreaterThan(5);
    expect([zh, ru]).toEqual([en, en]);
  },
);

test.each([
  [["pt-BR"], "ônibus", "olá"],
  [["pt-PT"], "autocarro", "olá"],
  [["zh-Hans"], "公交", "你好"],
  [["de", "pt"], "autocarro", "olá"],
  [["de"], "bus", "hello"],
  [[], "bus", "hello"],
])("%j falls back as far as it must", (preferred, bus, hello) => {
  const t = catalogOf({
    "en.ftl": "bus = bus\nhello = hello",
    "pt.ftl": "bus = autocarro\nhello = olá",
    "pt-BR.ftl": "bus = ônibus",
    "zh_cn.ftl": "bus = 公交\nhello = 你好",
  }).translator(preferred);
  expect([t("bus"), t("hello")]).toEqual([bus, hello]);
});

test.each([
  ["zh-Hant", "繁"],
  ["zh-HK", "繁"],
  ["zh-Hans", "简"],
  ["zh-SG", "简"],
])("%s gets its own script", (language, text) => {
  for (const simplified of ["zh.ftl", "zh-CN.ftl"]) {
    expect(catalogOf({ [simplified]: "a = 简", "zh-TW.ftl": "a = 繁" }).translator([language])("a")).toBe(text);
  }
});

test("any file is refused with its place, or else every message of it can be written", () => {
  const folder = folderOf({});
  const names = ["a", "b", "-t", "a.x", "$n", "NUMBER($n)", '"s"', '"\\u0041"', "1.5", "-t(x: 1)", "{ $n }"];
  const noise = fc.constantFrom(...'{}[]*.#=-$"\\\n\t\r 好\u00a0\u2028\ufeff', "\n ", "\n  .x = y", "text");
  const placeable = fc.constantFrom(...names).map((name) => `{ ${name} }`);
  const select = fc.constant("{ $n ->\n [one] x\n *[other] y\n}");
  const pattern = fc.array(fc.oneof(noise, placeable, select, fc.constant("x")), { maxLength: 5 });
  const entry = fc.tuple(fc.constantFrom("a", "b", "-t", "constructor"), pattern);
  fc.assert(
    fc.property(fc.uniqueArray(entry, { selector: ([id]) => id }), (entries) => {
      const path = join(folder, "en.ftl");
      writeFileSync(path, entries.map(([id, parts]) => `${id} = ${parts.join("")}`).join("\n"));
      let ids;
      try {
        ids = readLanguageFile(path, "en").ids;
      } catch (error) {
        return void expect(error.message).toMatch(/en\.ftl:\d+: /);
      }
      const t = new Catalog(folder).translator([]);
      for (const id of ids) expect(t(id, { n: 1 })).toBeTypeOf("string");
    }),
    runs(200),
  );
});

test("a plugin has the built-in messages in languages that it lacks, and can reword them", () => {
  const t = catalogOf({ "zh.ftl": "oxherd-yes = 好的\nform =\n  .title = 标题" }).translator(["ru"]);
  expect([t.language, t("oxherd-yes"), t("oxherd-no"), t("form.title")]).toEqual(["zh", "好的", "Нет", "标题"]);
});

test("a file works with a byte order mark, CRLF and tabs, beside files that are not ours", () => {
  const lines = [
    "\uFEFFfirst\t=\tone\t",
    "files = { $n ->\t",
    "\t[one] файл",
    "\t[few] файла",
    "\t*[many] файлов",
    "}",
  ];
  const source = [...lines, "long =", "\ttwo", "\tlines"].join("\r\n");
  const t = catalogOf({ "ru.FTL": source, "._ru.ftl": "\0", "README.md": "x" }).translator(["ru"]);
  const plurals = [21, 3, 5].map((n) => t("files", { n }));
  expect([t("first"), t("long"), ...plurals]).toEqual(["one", "two\nlines", "файл", "файла", "файлов"]);
});

test.each([
  [{}, /has no \.ftl files/],
  [{ "english.ftl": "a = b" }, /english\.ftl must be named for its language/],
  [{ "en.ftl": "a = b", "ru.ftl.txt": "a = б" }, /ru\.ftl\.txt must be named/],
  [{ "zh-CN.ftl": "a = b", "zh_CN.ftl": "a = b" }, /are for the same language/],
  [{ "en.ftl": Buffer.from("\uFEFFa = b", "utf16le") }, /en\.ftl is not UTF-8/],
  [{ "zh.ftl": Buffer.from([0x61, 0x3d, 0xc4, 0xe3, 0xba, 0xc3]) }, /zh\.ftl is not UTF-8/],
  [{ "en.ftl": "a = b\n\nc: d" }, /en\.ftl:3: Expected token: "="/],
  [{ "en.ftl": "a = one\nline two" }, /en\.ftl:2: .*indented/],
  [{ "en.ftl": "a = b\nc\u00a0= d" }, /en\.ftl:2: .*no-break space/],
  [{ "zh.ftl": "a＝你好" }, /zh\.ftl:1: .*full-width sign/],
  [{ "en.ftl": "a = { $n" }, /en\.ftl:1: /],
  [{ "en.ftl": "a =" }, /en\.ftl:1: .*to have a value/],
  [{ "en.ftl": "a = b\na = c" }, /en\.ftl:2: "a" is defined twice/],
  [{ "en.ftl": "a = Hi { name }" }, /en\.ftl:1: "name" is not in this file/],
  [{ "en.ftl": "a = { -brand }" }, /"-brand" is not in this file/],
  [{ "en.ftl": "a = { b }\nb = { a }" }, /contains itself: a → b → a/],
  [{ "en.ftl": "a = { UPPER($x) }" }, /no function UPPER/],
  [{ "en.ftl": "a = 1\nb = 2\nc = 3", "ru.ftl": "a = 1" }, /ru\.ftl lacks what en\.ftl has: b, c\./],
  [{ "en.ftl": "a = 1", "en-GB.ftl": "b = 1" }, /en\.ftl lacks what en-GB\.ftl has: b\./],
  [{ "en.ftl": "a = { $name }", "ru.ftl": "\na = { NUMBER($nmae) }" }, /ru\.ftl:2: en\.ftl has no variable \$nmae/],
])("%j is refused at load", (files, error) => {
  expect(() => catalogOf(files)).toThrow(error);
});

test("a missing folder, message or variable is named", () => {
  expect(() => new Catalog("no/such")).toThrow(/no folder at no\/such/);
  const t = catalogOf({ "en.ftl": "hi = Hi { $name }" }).translator([]);
  expect(() => t("bye")).toThrow(/no message "bye"\. Add it to .*en\.ftl/);
  expect(() => t("hi")).toThrow(/"hi" in .*en\.ftl.*\$name/);
  expect(() => builtIn().translator([])("hi")).toThrow(/names no `locales`/);
});

test("a variable is put in exactly as it is", () => {
  const t = catalogOf({ "en.ftl": "-brand = Ox\nhi = Hi { $name }, from { -brand }" }).translator(["en"]);
  const names = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("{ -brand }", "{ $name }", "hi", "שלום", "$&"));
  fc.assert(fc.property(names, (name) => void expect(t("hi", { name })).toBe(`Hi ${name}, from Ox`)));
});

test("input is refused in the person's language, in zod's words or the plugin's", () => {
  const catalog = catalogOf({ "en.ftl": "short = Too short", "ru.ftl": "short = Коротко" });
  const problem = (schema, language) => checkInput(schema, "a", catalog.translator([language])).problem;
  expect(problem(z.string().min(2, "short"), "ru")).toBe("Коротко");
  expect(problem(z.string().min(2, "As written"), "ru")).toBe("As written");
  expect(problem(z.string().min(2), "ru")).toMatch(/^Слишком/);
  expect(problem(z.string().min(2), "zh-Hans")).toMatch(/过小/);
  expect(problem(z.string().min(2), "de")).toMatch(/^Too small/);
});

test("codes are made canonical, and languages name themselves", () => {
  expect(["zh-hans", "PT_br", "", "english", "en-"].map(canonicalTag)).toEqual([
    "zh-Hans",
    "pt-BR",
    ...Array(3).fill(undefined),
  ]);
  expect(["en", "zh", "ru"].map((code) => languageOf(code).name)).toEqual(["English", "中文", "Русский"]);
});
