import { expect, test } from "vitest";
import { z } from "zod";
import { hosting } from "./host.fixture.ts";

const locales = "examples/todo/locales";
const only = (step) => step.say("Hi");

test.each([
  ["a missing folder", { locales: "no/such" }, /no folder at no\/such/],
  ["a description", { setup: (plugin) => plugin.command("x", { description: "Text" }, only) }, /no message "Text"/],
  [
    "a title",
    { setup: (plugin) => plugin.application(plugin.menu({ name: "m", steps: { only } }), { title: "titel" }) },
    /no message "titel"/,
  ],
  [
    "a form's question",
    { setup: (plugin) => plugin.form({ name: "f", fields: { a: { ask: "nope", text: z.string() } } }) },
    /no message "nope"/,
  ],
])("%s that is not there stops the load", async (_, definition, error) => {
  const { host } = await hosting(() => {});
  const failure = await host.load({ name: "other", locales, setup() {}, ...definition }).catch(({ cause }) => cause);
  expect(failure.message).toMatch(error);
});

test("the menu's command exists only while an application does", async () => {
  const { host, plugin } = await hosting(() => {}, { defaultLanguage: "ru" });
  const setup = (app) => app.application(app.menu({ name: "m", steps: { only } }), { title: "title", command: "todo" });
  const listed = () => plugin.help().map(({ usage, description }) => `${usage} ${description}`);
  for (const _ of ["loaded", "loaded again"]) {
    await host.load({ name: "app", locales, setup });
    expect(listed()).toEqual(["/todo 📝 Списки дел", "/menu Открыть меню там, где вы остановились"]);
    await host.unload("app");
    expect(listed()).toEqual([]);
  }
});

test("when choices cannot be read, the answer comes in the default language", async () => {
  const store = { state: { read: () => Promise.reject(new Error("Away")) } };
  const setup = (plugin) => plugin.command("add", { args: { n: z.int() } }, () => {});
  const { say, sent } = await hosting(setup, { store, defaultLanguage: "zh_CN" });
  await say("/add");
  expect(sent).toEqual(["n：缺少此参数\n用法：/add <n>"]);
});
