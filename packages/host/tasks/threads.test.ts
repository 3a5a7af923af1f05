import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { hosting } from "../host.fixture.ts";

const SOURCE = `import { isMainThread } from "node:worker_threads";
  export default function work(what: string): string {
    while (what === "spin");
    if (what === "throw") throw new Error("thrown");
    return \`\${what} \${isMainThread ? "here" : "aside"}\`;
  }`;

async function offloading() {
  const file = join(scratchFolder(onTestFinished), "work.ts");
  writeFileSync(file, SOURCE);
  const setup = (plugin) => {
    const work = plugin.thread(file);
    plugin.command("do", { timeout: "1s" }, async (ctx) =>
      ctx.reply(
        await ctx.offload(work, ctx.rest).catch((error) => (error.code === "threads_busy" ? "busy" : error.message)),
      ),
    );
    plugin.command("ping", (ctx) => ctx.reply("pong"));
  };
  const at = await hosting(setup, { laneCommand: 1 });
  onTestFinished(() =>
    at.host
      .unload("test")
      .then(() => at.clock.advance(1000))
      .then(() => at.host.close()),
  );
  const said = (text) =>
    expect.poll(() => at.clock.advance(0).then(() => at.sent), { timeout: 25_000 }).toContain(text);
  return { ...at, file, setup, said };
}

test("a TypeScript file runs off the event loop, is stopped with its handler, and is read again at a reload", async () => {
  const at = await offloading();
  for (const text of ["/do throw", "/do sums", "/do spin"]) await at.say(text);
  await at.said("sums aside");
  await at.say("/ping", "qq:51");
  expect(at.sent).toEqual(["thrown", "sums aside", "pong"]);
  await at.clock.advance(1000);
  await at.say("/do more");
  await at.said("more aside");

  await at.host.unload("test");
  writeFileSync(at.file, SOURCE.replace("aside", "edited"));
  await at.host.load({ name: "test", setup: at.setup });
  await at.say("/do sums");
  await at.said("sums edited");
}, 90_000);

test("the queue has a limit, and takes nothing under overload", async () => {
  const at = await offloading();
  await at.say("/do spin", "qq:99");
  at.overload.hold("pool", true);
  await at.say("/do spin");
  expect(at.sent).toEqual(["busy"]);
  at.overload.hold("pool", false);
  for (let i = 0; i < 32; i++) await at.say("/do spin", `qq:${100 + i}`);
  expect(at.sent).toEqual(["busy", "busy"]);
});

test("a file that is not there fails the plugin's setup", async () => {
  const { plugin } = await hosting(() => {});
  expect(() => plugin.thread("./render.ts")).toThrow(/new URL/);
});
