import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { CoordinationError, LocalClaims } from "#coordination";
import { builtIn } from "#i18n";
import { Menus } from "#menus";
import { testInstruments } from "../../test/support/instruments.ts";

const SETTINGS = { menuListenSec: 60, commandPrefixes: ["/"], nicknames: ["Ox"] };

/** One person's private chat with one application, which `setup` declares. `at.session` is what is stored. */
function chatWith(setup, { platform = "tg", session, claims } = {}) {
  const instruments = testInstruments();
  const ports = { claims: claims ?? new LocalClaims(instruments.clock), languages: () => [] };
  const menus = new Menus(SETTINGS, ports, instruments);
  const t = builtIn().translator([]);
  const owner = { name: "app", demandMessage() {}, translatorFor: () => t, keep() {} };
  const menu = (name, steps, state) => menus.addMenu(owner, { name, steps, state });
  const form = (fields) => menus.addForm(owner, { name: "form", fields });
  menus.addApplication(owner, setup({ menu, form }), { title: "App" });

  const from = { account: `${platform}:1`, chat: `${platform}:private:5`, user: `${platform}:5` };
  const ctx = { ...from, log: instruments.log };
  const at = { ...instruments, menus, owner, from, session };
  const visit = (text, fields) => ({
    message: { ...from, text, segments: [{ type: "text", text }], ...fields },
    load: async () => at.session,
    save: async (saved) => (at.session = JSON.parse(JSON.stringify(saved))),
    show: async ([{ text }, keyboard]) => Object.assign(at, { text, buttons: keyboard?.rows.flat() }),
    wait: (waiting) => waiting,
    contextOf: () => ctx,
    translatorOf: async () => t,
  });
  /** Gives the text that is shown next, or undefined if the menu did not take the message. */
  at.say = async (text, fields) => {
    let taken = false;
    const one = visit(text, fields);
    if (menus.mayWant(one.message)) await menus.offer(one, (taker) => (taken = taker !== undefined));
    return taken ? at.text : undefined;
  };
  at.press = (label) => at.say(at.buttons.find((button) => button.label === label).text, { pressed: "1" });
  at.open = (plugin) => menus.open(visit("/menu"), plugin).then(() => at.text);
  return at;
}

/** root → child, whose second step takes text. */
const tree =
  ({ name = "child", steps = ["one", "two"], state = z.object({ id: z.int() }) } = {}) =>
  ({ menu }) => {
    const draw = (own) => (step) => {
      step.say(own);
      step.button("On", () => step.go(steps.at(-1)));
      step.text(z.string(), () => step.home());
    };
    const child = menu(name, Object.fromEntries(steps.map((step) => [step, draw(step)])), state);
    return menu("root", {
      only(step) {
        step.say("root");
        step.button("Child", () => step.push(child, { id: 1 }));
      },
    });
  };

async function atSecondStep(options) {
  const at = chatWith(tree(), options);
  await at.open("app");
  for (const choice of ["Child", "On"]) await at.press(choice);
  return at;
}

describe("a stored stack", () => {
  test.each([
    ["that still holds is continued", {}, "two", "Main menu"],
    ["whose step is gone falls back to the step before", { steps: ["one", "three"] }, "one", "one"],
    ["whose steps are all gone falls back to the parent", { steps: ["other"] }, "root", "root"],
    ["whose menu is gone falls back to the parent", { name: "renamed" }, "root", "root"],
    ["whose state no longer fits falls back too", { state: z.object({ id: z.string() }) }, "root", "root"],
  ])("%s, and input for what is gone reaches no other step", async (_, change, opened, typed) => {
    const { session } = await atSecondStep();
    expect(await chatWith(tree(change), { session }).open()).toBe(opened);
    expect(await chatWith(tree(change), { session }).say("an answer")).toBe(typed);
  });

  test("opens somewhere, whatever has become of it", async () => {
    const { session } = await atSecondStep();
    const frames = session.stack.map((frame) =>
      fc.oneof(
        fc.constant(frame),
        fc
          .tuple(fc.constantFrom(...Object.keys(frame)), fc.jsonValue())
          .map(([key, value]) => ({ ...frame, [key]: value })),
      ),
    );
    const sessions = fc.oneof(fc.jsonValue(), fc.record({ stack: fc.tuple(...frames), shown: fc.jsonValue() }));
    await fc.assert(
      fc.asyncProperty(sessions, async (session) => {
        expect(["Main menu", "root", "one", "two"]).toContain(await chatWith(tree(), { session }).open());
      }),
    );
  });

  test("whose step now fails is opened at the step before", async () => {
    const { session } = await atSecondStep();
    const at = chatWith(
      ({ menu }) => {
        menu("child", { one: (step) => step.say("one"), two: () => JSON.parse("") }, z.object({}));
        return menu("root", { only: (step) => step.say("root") });
      },
      { session },
    );
    expect(await at.open()).toBe("one");
    expect(at.logged).toMatchObject([{ menu: "app/child", step: "two" }]);
  });

  test("stays small when menus open each other without end", async () => {
    const at = chatWith(({ menu }) => {
      const draw = (step) => {
        step.say("Deep");
        step.button("Deeper", () => step.push(root));
      };
      const root = menu("root", { draw });
      return root;
    });
    await at.open("app");
    for (let i = 0; i < 30; i++) await at.press("Deeper");
    expect([at.session.stack.length, await at.press("⌂ Home")]).toEqual([20, "Main menu"]);
  });
});

describe("buttons", () => {
  test("fit Telegram's limits whatever their labels and ids, and each reaches its own handler", async () => {
    const text = fc.oneof(
      fc.string({ unit: "grapheme", maxLength: 200, size: "max" }),
      fc.constantFrom("back", "", "\n"),
    );
    const buttons = fc.array(fc.record({ label: text, id: fc.option(text, { nil: undefined }) }), { minLength: 1 });
    await fc.assert(
      fc.asyncProperty(buttons, fc.nat(), async (buttons, pick) => {
        const pressed = [];
        const draw = (step) => {
          step.say("Pick");
          for (const [i, { label, id }] of buttons.entries()) step.button(label, () => pressed.push(i), { id });
        };
        const at = chatWith(({ menu }) => menu("root", { draw }));
        await at.open("app");
        for (const { label, text } of at.buttons) {
          expect(Buffer.byteLength(text)).toBeLessThanOrEqual(64);
          expect(label.isWellFormed() && label).toMatch(/^.{1,64}$/);
        }
        await at.say(at.buttons[pick % buttons.length].text, { pressed: "1" });
        expect(pressed).toEqual([pick % buttons.length]);
      }),
    );
  });

  test("with any data but what was shown change nothing", async () => {
    const at = await atSecondStep();
    const before = structuredClone(at.session);
    const real = at.buttons.map(({ text }) => text);
    const stem = real[0].slice(0, -1);
    const spliced = fc
      .tuple(fc.constantFrom(...real), fc.nat(40), fc.nat(3), fc.string({ unit: "binary", maxLength: 3 }))
      .map(([data, from, count, put]) => data.slice(0, from) + put + data.slice(from + count));
    const indexes = fc.constantFrom("", "-1", "00", "3", "1e0", "0x1", " 1", "length", "__proto__", "back");
    const forged = fc.oneof(
      fc.string({ unit: "binary" }),
      spliced,
      indexes.map((index) => stem + index),
    );
    await fc.assert(
      fc.asyncProperty(forged, async (data) => {
        fc.pre(!real.includes(data));
        expect([await at.say(data, { pressed: "1" }), at.session]).toEqual([undefined, before]);
      }),
      { numRuns: 500 },
    );
    expect(await at.say(real[1], { pressed: "1" })).toBe("one");
  });
});

describe("numbered text", () => {
  const opened = async (options) => {
    const at = chatWith(tree(), { platform: "qq", ...options });
    await at.open("app");
    return at;
  };

  test("listens for a while after each showing", async () => {
    const at = await opened();
    await at.clock.advance(59_000);
    expect(await at.say("Ox, 1")).toMatch(/^one\n/);
    await at.clock.advance(59_000);
    expect(await at.say("#1")).toMatch(/^two\n/);
    await at.clock.advance(60_000);
    expect([await at.say("#1"), await at.say("an answer")]).toEqual([undefined, undefined]);
    expect(await at.open()).toMatch(/^two\n/);
  });

  test("listens after a restart only for the time that was left", async () => {
    const { session } = await opened();
    for (const [waited, wanted] of [
      [49_000, true],
      [50_000, false],
    ]) {
      const at = chatWith(tree(), { platform: "qq", session });
      await at.clock.advance(10_000);
      await at.menus.relisten(at.from, session);
      await at.clock.advance(waited);
      expect(at.menus.mayWant({ ...at.from, text: "1", segments: [] })).toBe(wanted);
    }
  });

  test("listens while the fleet cannot keep claims", async () => {
    const take = () => Promise.reject(new CoordinationError("cluster_unavailable", "Away"));
    const at = await opened({ claims: { take, holderOf: () => undefined } });
    expect(await at.say("1")).toMatch(/^one\n/);
  });
});

test("a form that has changed since it was begun asks again for what no longer fits", async () => {
  const results = [];
  const asking =
    (first) =>
    ({ menu, form }) => {
      const fields = form({ first: { ask: "First?", text: first }, second: { ask: "Second?", text: z.string() } });
      const draw = (step) => {
        step.say("root");
        step.button("Form", () => step.push(fields));
        step.result(fields, (_, answers) => results.push(answers));
      };
      return menu("root", { draw });
    };
  const before = chatWith(asking(z.string()));
  await before.open("app");
  await before.press("Form");
  await before.say("word");

  const at = chatWith(asking(z.int().transform((ms) => new Date(ms))), { session: before.session });
  expect([await at.say("b"), await at.say("5"), await at.press("Keep “b”")]).toEqual(["First?", "Second?", "root"]);
  expect(results).toEqual([{ first: new Date(5), second: "b" }]);
});

describe("a mistake is named", () => {
  const only = (step) => step.say("Hi");

  test.each([
    [({ menu }) => menu("My menu", { only }), /lower-case/],
    [({ menu }) => menu("root", {}), /at least one/],
    [({ menu }) => menu("root", { 1: only }), /cannot be a number/],
    [({ menu }) => menu("root", { only }, { id: z.int() }), /Give a zod schema/],
    [({ menu }) => menu("root", { only }, z.object({ id: z.int() })), /state of the menu "app\/root" does not fit/],
    [({ menu }) => menu("root", { only }) && menu("root", { only }), /declared twice/],
    [({ form }) => form({ name: { ask: "Name?" } }), /one of text, choices and file/],
    [({ form }) => form({ name: { ask: "Name?", file: "picture" } }), /fields\.name\.file/],
    [() => "root", /Pass what plugin\.menu\(\)/],
  ])("at load: %#", (setup, error) => {
    expect(() => chatWith(setup)).toThrow(error);
  });

  test("at load: two main menus on one account", () => {
    const { menus, owner } = chatWith(tree());
    const add = (name, main) => menus.addApplication({ ...owner, name }, { id: "app/root" }, { title: "T", main });
    add("first", ["tg:1"]);
    add("second", ["tg:2"]);
    expect(() => add("third", true)).toThrow(/"third" and "first" are the main menu/);
    expect(() => add("fourth", ["tg:2"])).toThrow(/"fourth" and "second"/);
  });

  test.each([
    [() => {}, /shows nothing/],
    [(step) => step.go("missing"), /"missing", which is no step/],
    [(step) => step.go("only"), /circle of steps/],
    [(step) => [step.back(), step.home()], /moves twice/],
    [(step) => step.command("Open 3", only), /lower-case letters, digits and underscores/],
    [(step) => Array.from({ length: 100 }, () => step.button("Same", only)), /Use step\.page/],
  ])("when a step is drawn: %#", async (draw, error) => {
    const at = chatWith(({ menu }) => menu("root", { only: draw }));
    await at.open();
    await expect(at.press("App")).rejects.toThrow(error);
  });
});
