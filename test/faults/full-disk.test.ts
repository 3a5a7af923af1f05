// Only with FULL=1, as root on Linux: each drill mounts a small disk, fills it under traffic, and frees it again.
import { closeSync, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openTelegram } from "../soak/telegram.ts";
import { seedDatabase } from "../support/database.ts";
import { FakeQQ, until } from "../support/fleet.js";
import { oxherd } from "../support/process.ts";
import { freePort } from "../support/programs.ts";
import { scratchFolder } from "../support/scratch.ts";
import { urlOf } from "../support/unified.ts";
import { smallDisk } from "./disk.ts";
import { end } from "./rig.ts";
import { pace, startTraffic } from "./traffic.ts";

const FULL_SECONDS = 30;
const NO_SPACE = /no space left on device/i;

const CONFIG = `import { randomBytes } from "node:crypto";
import { definePlugin, z } from "oxherd";
export default {
  plugins: [
    definePlugin({
      name: "drill",
      async setup(plugin) {
        const db = await plugin.database();
        plugin.command("switch", { lane: "storage" }, () => db.execute("select pg_switch_wal()"));
        const count = plugin.state("chat", z.number().default(0));
        plugin.command("echo", (ctx) => ctx.reply(ctx.rest));
        plugin.command("count", async (ctx) => ctx.reply(\`\${await ctx.update(count, (n) => n + 1)} \${ctx.rest}\`));
        plugin.command("log", (ctx) => {
          plugin.log.info(ctx.rest.repeat(200));
          return ctx.reply(ctx.rest);
        });
        plugin.command("keep", { lane: "storage" }, async (ctx) => {
          await plugin.files.put(ctx.rest, Buffer.concat([Buffer.from(ctx.rest), randomBytes(100_000)]));
          await ctx.reply(ctx.rest);
        });
        plugin.command("kept", { lane: "storage" }, async (ctx) => {
          const whole = [];
          for (const name of ctx.rest.split(" ")) {
            const bytes = await plugin.files.get(name);
            if (bytes && Buffer.from(bytes).subarray(0, -100_000).toString() === name) whole.push(name);
          }
          await ctx.reply(\`kept \${whole.join(" ")}\`);
        });
      },
    }),
  ],
};`;

async function setUp(own = {}) {
  const disk = smallDisk(600, onTestFinished);
  const cwd = scratchFolder(onTestFinished);
  writeFileSync(join(cwd, "oxherd.config.ts"), CONFIG);
  const dataDir = join(disk.path, "data");
  const settings = { PORT: await freePort(), ADMIN_PORT: 0, DATA_DIR: dataDir, ...own };
  const run = (args, options) => oxherd(args, { cwd, settings, cleanUp: onTestFinished, ...options });

  async function dial() {
    const qq = new FakeQQ({ url: urlOf(settings.PORT), redialMs: 500 });
    onTestFinished(() => qq.close());
    const accounts = qq.accounts("napcat", "napcat", "llbot", "gocq");
    const groups = [qq.group(accounts), qq.group(accounts)];
    await qq.connect().catch(() => {});
    await until(() => accounts.every(({ connected }) => connected), undefined, 90_000);
    const chatsWith = (who) => accounts.map((account) => account.chatWith(who));
    return { groups, chatsWith };
  }
  return { disk, dataDir, run, dial };
}

async function expectKept(files, chat) {
  const names = files.questions().flatMap(({ ticket, ms }) => (ms === undefined ? [] : ticket));
  chat.say(`/kept ${names.join(" ")}`);
  expect(await chat.texts(1, 60_000)).toEqual([`kept ${names.join(" ")}`]);
}

describe.runIf(process.env.FULL)("a full disk", { timeout: 400_000 }, () => {
  test.for([
    { name: "the embedded database", command: ["start"], groupsGoOn: true },
    { name: "a cluster's Postgres and NATS", command: ["cluster", "--workers", "2"], groupsGoOn: false },
  ])("under $name loses nothing acknowledged, and passes by itself", async ({ name, command, groupsGoOn }) => {
    const telegram = await openTelegram(onTestFinished);
    const { disk, dataDir, run, dial } = await setUp(telegram.settings);
    if (groupsGoOn) await seedDatabase(dataDir);
    const fleet = run(command);
    const { groups, chatsWith } = await dial();
    const inGroups = startTraffic(groups, { perSecond: 10 });
    const inPrivate = startTraffic(chatsWith("talker"), { perSecond: 10 });
    const files = startTraffic(chatsWith("keeper"), { command: "/keep", perSecond: 10 });
    telegram.start();

    await inPrivate.lasts(5);
    disk.fill();
    await inPrivate.lasts(FULL_SECONDS / 2);
    // The write-ahead log has room set aside. Without it, the database stops.
    const stopSwitching = pace(2, () => chatsWith("switcher")[0].say("/switch"));
    await inPrivate.lasts(FULL_SECONDS / 2);
    stopSwitching();
    const meanwhile = { groups: inGroups.counts(), private: inPrivate.counts() };
    disk.free();
    await inPrivate.lasts(5);

    const figures = await Promise.all([inGroups, inPrivate, files, telegram].map((traffic) => traffic.stop()));
    console.log(name, JSON.stringify({ meanwhile, figures }));
    const whole = { doubled: 0, lost: 0 };
    expect(figures).toMatchObject([whole, whole, { doubled: 0 }, { lost: 0, miscounted: 0 }]);
    expect(figures[2].lost).toBeGreaterThan(0);
    expect(meanwhile.private.lost).toBeLessThan(meanwhile.private.heard / 4);
    if (groupsGoOn) expect(meanwhile.groups.lost).toBeLessThan(meanwhile.groups.heard / 4);
    expect(fleet.output()).toMatch(NO_SPACE);
    await expectKept(files, chatsWith("auditor")[0]);
    await end(fleet, "SIGTERM");
  });

  test("fails an export and a start with the cause, and leaves the database whole", async () => {
    const { disk, run, dial } = await setUp();
    const fails = async (...args) => {
      const command = run(args);
      const code = await Promise.race([command.exited, command.printed(/Ready/).then(() => "ready")]);
      expect([code, command.output()]).toEqual([1, expect.stringMatching(NO_SPACE)]);
    };
    disk.fill();
    await fails("start");
    disk.free();

    const fleet = run(["start"]);
    const { chatsWith } = await dial();
    const files = startTraffic(chatsWith("keeper"), { command: "/keep", perSecond: 10 });
    await files.lasts(2);
    await files.stop();
    disk.fill();
    await fails("db", "export", join(disk.path, "running.oxherd"));
    await expectKept(files, chatsWith("auditor")[0]);
    await end(fleet, "SIGKILL");
    await fails("db", "export", join(disk.path, "stopped.oxherd"));
    await fails("start");
    disk.free();

    expect(readdirSync(disk.path)).toEqual(["data"]);
    await run(["start"]).printed(/Ready/);
    await expectKept(files, (await dial()).chatsWith("auditor")[0]);
  });

  test("under the log costs only lines, and the log then says how many", async () => {
    const { disk, run, dial } = await setUp({ DATA_DIR: scratchFolder(onTestFinished) });
    const file = join(disk.path, "oxherd.log");
    const stdout = openSync(file, "a");
    const fleet = run(["start"], { stdout });
    closeSync(stdout);
    const traffic = startTraffic((await dial()).groups, { command: "/log", perSecond: 20 });
    await traffic.lasts(1);
    disk.fill();
    await traffic.lasts(5);
    disk.free();
    expect(await traffic.stop()).toMatchObject({ doubled: 0, lost: 0 });
    expect(fleet.output()).toBe("");
    expect(readFileSync(file, "utf8")).toMatch(/^\{.*\d+ lines of this log were lost.*no space left on device.*\}$/m);
  });
});
