import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { seedDatabase } from "./support/database.ts";
import { oxherd } from "./support/process.ts";
import { scratchFolder } from "./support/scratch.ts";
import { FakeTelegram } from "./support/telegram.js";

const PLUGIN = `import { definePlugin, z } from "oxherd";
  export default definePlugin({
    name: "probe",
    setup(plugin) {
      const count = plugin.state("chat", z.number().default(0));
      const add = async (ctx) => ctx.reply(\`\${await ctx.update(count, (n) => n + 1)} \${ctx.rest}\`);
      plugin.command("count", add);
      plugin.command("pid", (ctx) => ctx.reply(String(process.pid)));
      plugin.command("mend", (ctx) => ctx.update(count, () => 100));
      plugin.command("brittle", async (ctx) => {
        if ((await ctx.get(count)) < 100) throw new Error("Not mended");
        await ctx.reply("mended");
      });
      plugin.command("farewell", async (ctx) => {
        const signalled = new Promise((resolve) => process.once("SIGTERM", resolve));
        await (await ctx.reply("waiting")).delivered();
        await signalled;
        await add(ctx);
      });
    },
  });`;

/** A fake Telegram with two bots, and a project folder from which `run` starts real processes for them. */
export async function fleetOfTwo(onTestFinished, options, shared = {}) {
  const tg = await FakeTelegram.start(options);
  onTestFinished(() => tg.close());
  const bots = tg.bots({ username: "a_bot", privacy: false }, { username: "b_bot", privacy: false });
  const cwd = scratchFolder(onTestFinished);
  if (!shared.DATABASE_URL) await seedDatabase(join(cwd, ".data"));
  writeFileSync(join(cwd, "oxherd.config.ts"), 'export default { plugins: ["./probe.ts"] };');
  writeFileSync(join(cwd, "probe.ts"), PLUGIN);
  const ofBots = Object.fromEntries(Object.entries(tg.env()).map(([name, value]) => [name.slice(7), value]));
  const run = (command, own = {}) =>
    oxherd(command.split(" "), { cwd, settings: { PORT: 0, ...ofBots, ...shared, ...own }, cleanUp: onTestFinished });
  return { tg, bots, run };
}
