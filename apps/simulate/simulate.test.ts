import { expect, test } from "vitest";
import { resolveSettings } from "#config";
import { z } from "#sdk";
import { systemClock } from "#time";
import { testInstruments } from "../../test/support/instruments.ts";
import { nextRate, simulate } from "./simulate.ts";

test.each([
  [130, [25, 50, 100, 200, 150, 125]],
  [10, [25, 13, 7]],
])("the search closes in on a limit of %d", (limit, rates) => {
  const rounds = [];
  for (let rate = nextRate(rounds); rate; rate = nextRate(rounds)) rounds.push({ rate, held: rate <= limit });
  expect(rounds.map(({ rate }) => rate)).toEqual(rates);
});

test("it names the plugin that is too heavy, without the configured database", { timeout: 120_000 }, async () => {
  const light = {
    name: "light",
    setup(plugin) {
      const count = plugin.state("chat", z.number().default(0));
      plugin.command("count", async (ctx) => ctx.reply(`${await ctx.update(count, (n) => n + 1)}`));
      plugin.command("ask", { args: { question: z.string() } }, () => {});
    },
  };
  const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  const heavy = { name: "heavy", setup: (plugin) => plugin.passive(block) };
  const project = { settings: resolveSettings({ databaseUrl: "not a URL" }, {}), plugins: [light, heavy] };
  const options = { accounts: 4, groups: 5, seconds: 1, rate: 1000 };
  const watcher = { onRound() {}, signal: new AbortController().signal };

  const result = await simulate(project, options, watcher, testInstruments(systemClock));
  expect(result).toMatchObject({
    commands: ["/count"],
    heldRate: 0,
    plugins: [{ plugin: "heavy" }, { plugin: "light", failures: 0 }],
  });
  expect(result.rounds[0].replies).toBeGreaterThan(0);
});
