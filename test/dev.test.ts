import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { seedDatabase } from "./support/database.ts";
import { FakeQQ, until } from "./support/fleet.js";
import { oxherd } from "./support/process.ts";
import { scratchFolder } from "./support/scratch.ts";
import { FakeTelegram } from "./support/telegram.js";

const echo = (setup = "") => `
  import { word } from "./word.ts";
  export default {
    name: "echo",
    async setup(plugin) {
      ${setup}
      plugin.command("echo", (ctx) => ctx.reply(word + " " + ctx.rest));
    },
  };`;

test("oxherd dev reloads what has changed, loses nothing, and outlives broken edits", {
  timeout: 180_000,
}, async () => {
  const cwd = scratchFolder(onTestFinished);
  const write = (name, text) => writeFileSync(join(cwd, name), text);
  mkdirSync(join(cwd, "lib"));
  write("oxherd.config.ts", 'export default { plugins: ["./echo.ts", "./count.mjs"] };');
  write("echo.ts", echo());
  write("word.ts", 'export const word = "one";');
  write("lib/step.mjs", "export default 1;");
  write(
    "count.mjs",
    `import step from "./lib/step.mjs";
    export default { name: "count", setup(plugin, _, n = 0) { plugin.command("count", (ctx) => ctx.reply(String(n += step))); } };`,
  );

  const tg = await FakeTelegram.start();
  onTestFinished(() => tg.close());
  const bob = tg.bots("a_bot")[0].chatWith("bob");
  const settings = { PORT: 0, TELEGRAM_TOKENS: tg.fleet[0].token, TELEGRAM_API_ROOT: tg.url };
  await seedDatabase(join(cwd, ".data"));
  const { printed, lines, output } = oxherd(["dev"], { cwd, settings, cleanUp: onTestFinished });
  const qq = new FakeQQ({ url: (await printed(/ws:\/\/127\S+/))[0] });
  onTestFinished(() => qq.close());
  const group = qq.group(qq.accounts("napcat"));
  await qq.connect();
  async function ask(text) {
    group.say("alice", text);
    return (await group.texts(1)).join();
  }
  async function edit(name, text, outcome) {
    const from = lines.length;
    write(name, text);
    await until(() => outcome.test(lines.slice(from).join()), output, 60_000);
  }

  expect([await ask("/echo a"), await ask("/count")]).toEqual(["one a", "1"]);
  await edit("word.ts", 'export const word = "two";', /Reloaded echo"/);
  expect([await ask("/echo a"), await ask("/count")]).toEqual(["two a", "2"]);
  await edit("lib/step.mjs", "export default 10;", /Reloaded count"/);
  expect(await ask("/count")).toBe("10");

  await edit("echo.ts", "export default {", /not loaded.*echo\.ts/);
  expect(await ask("/echo b")).toBe("two b");
  await edit("echo.ts", echo('plugin.command("echo", (ctx) => ctx.reply("no")); throw new Error("hay");'), /hay/);
  expect(await ask("/echo c")).toBe("two c");

  // Its setup ends only when Telegram's update has been fetched and the QQ message sent.
  const gate = `plugin.log.info("in setup");
    const { existsSync } = await import("node:fs");
    while (!existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 10));`;
  await edit("echo.ts", echo(gate), /in setup/);
  group.say("alice", "/echo held");
  bob.say("/echo held");
  await until(() => tg.fleet[0].unconfirmed === 0);
  write("go", "");
  expect([await group.texts(1), await bob.texts(1)]).toEqual([["two held"], ["two held"]]);
});
