import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { FakeQQ } from "./support/fleet.js";
import { oxherd } from "./support/process.ts";
import { scratchFolder } from "./support/scratch.ts";

const TOKEN = "31415926";
const cwd = scratchFolder(afterAll);
const cli = join(cwd, "node_modules/oxherd/dist/apps/cli/index.js");

// The packed files alone, beside this checkout's dependencies.
beforeAll(() => {
  const installed = join(cwd, "node_modules/oxherd");
  mkdirSync(installed, { recursive: true });
  const packed = execFileSync("npm", ["pack", "--ignore-scripts", "--json", "--pack-destination", cwd], {
    stdio: "pipe",
  });
  execFileSync("tar", ["-xzf", join(cwd, JSON.parse(packed)[0].filename), "-C", installed, "--strip-components=1"]);
  symlinkSync(resolve("node_modules"), join(installed, "node_modules"), "junction");
  writeFileSync(join(cwd, "oxherd.config.ts"), 'export default { plugins: ["./mine.ts"] };');
  writeFileSync(
    join(cwd, "mine.ts"),
    `import { definePlugin, z } from "oxherd";
    export default definePlugin({
      name: "mine",
      setup(plugin) {
        const count = plugin.state("plugin", z.number().default(0));
        plugin.command("count", async (ctx) => ctx.reply(String(await ctx.update(count, (n: number) => n + 1))));
        plugin.command("farewell", async (ctx) => {
          await ctx.reply("waiting");
          await new Promise((resolve) => process.once(ctx.rest, resolve));
          for (const word of ["good", "bye", "all"]) await ctx.reply(word);
        });
        plugin.command("hang", (ctx) => ctx.reply("hanging").then(() => new Promise(() => {})));
        plugin.command("stray", () => {
          plugin.log.info({ number: 1${TOKEN}1 }, "A number that holds the token's digits");
          void Promise.reject(new Error("stray " + process.env.OXHERD_ONEBOT_TOKEN));
          setTimeout(() => { throw new Error("timer"); });
        });
      },
    });`,
  );
});

const run = (settings) =>
  oxherd(["start"], { cwd, cli, settings: { PORT: 0, ONEBOT_TOKEN: TOKEN, ...settings }, cleanUp: onTestFinished });

async function start(settings) {
  const server = run(settings);
  const [url] = await server.printed(/ws:\/\/127\S+/);
  const qq = new FakeQQ({ url, token: TOKEN });
  onTestFinished(() => qq.close());
  const group = qq.group(qq.accounts("napcat"));
  await qq.connect();
  return { ...server, group };
}

test("a user's plugin answers, and what it stored survives kill -9", { timeout: 90_000 }, async () => {
  for (const expected of ["1", "2"]) {
    const { group, child, exited } = await start();
    group.say("alice", "/count");
    expect(await group.texts(1)).toEqual([expected]);
    child.kill("SIGKILL");
    await exited;
  }
});

test.each(["SIGTERM", "SIGHUP"])("%s lets a running handler and its queued sends finish", async (signal) => {
  const { group, child, exited } = await start();
  group.say("alice", `/farewell ${signal}`);
  await group.replies(1);
  child.kill(signal);
  expect(await group.texts(3)).toEqual(["good", "bye", "all"]);
  expect(await exited).toBe(0);
});

test("Ctrl+C ends the process at the deadline although a handler hangs", async () => {
  const { group, child, exited, output } = await start({ SHUTDOWN_TIMEOUT_SEC: 0.2 });
  group.say("alice", "/hang");
  await group.replies(1);
  child.kill("SIGINT");
  expect(await exited).toBe(0);
  expect(output()).toContain("cut off");
});

test("a plugin's stray errors are logged as JSON, without the token, and harm nobody", async () => {
  const { group, printed, lines, output } = await start();
  group.say("alice", "/stray");
  await printed(/stray \[hidden].*timer/s);
  group.say("alice", "/count");
  expect(await group.texts(1)).toHaveLength(1);
  expect(lines.map((line) => typeof JSON.parse(line).msg)).not.toContain("undefined");
  expect(output().replace(`1${TOKEN}1`, "")).not.toContain(TOKEN);
});

test("a wrong setting stops the start", async () => {
  const { exited, output } = run({ LANE_CHAT: "many" });
  expect(await exited).toBe(1);
  expect(output()).toBe("OXHERD_LANE_CHAT: 'many' is not allowed. It must be a whole number from 1.");
});
