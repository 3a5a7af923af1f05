import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { oxherd } from "./support/process.ts";
import { scratchFolder } from "./support/scratch.ts";
import { FakeTelegram } from "./support/telegram.js";

const SECRET = "s3cret-of-the-herd";

async function doctor(config, settings) {
  const cwd = scratchFolder(onTestFinished);
  writeFileSync(join(cwd, "oxherd.config.js"), config);
  const { exited, output } = oxherd(["doctor"], { cwd, settings, cleanUp: onTestFinished });
  return { code: await exited, output: output(), madeData: existsSync(join(cwd, ".data")) };
}

async function telegram() {
  const tg = await FakeTelegram.start();
  onTestFinished(() => tg.close());
  return tg;
}

test("finds nothing wrong with real servers, and changes nothing", { timeout: 120_000 }, async () => {
  const [postgres, nats, tg] = await Promise.all([startPostgres(), startNats(), telegram()]);
  onTestFinished(() => Promise.all([postgres.destroy(), nats.destroy()]));
  const { code, output, madeData } = await doctor("export default {};", {
    PORT: 0,
    ONEBOT_TOKEN: SECRET,
    DATABASE_URL: await postgres.freshDatabase(),
    NATS_URL: nats.url,
    TELEGRAM_TOKENS: tg.bots("a_bot")[0].token,
    TELEGRAM_API_ROOT: tg.url,
  });
  expect(output).toMatch(/ok +database +Postgres .*ok +clock +It agrees.*ok +nats .*ok +telegram .*@a_bot/s);
  expect([code, madeData]).toEqual([0, false]);
});

test("says how to mend each fault, and shows no secret", async () => {
  const rude = createServer((socket) => socket.destroy());
  await once(rude.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => rude.close());
  const { port } = rude.address();
  const tg = await telegram();
  const [hooked] = tg.bots("hooked_bot");
  hooked.webhook = `https://example.com/${SECRET}`;
  const config = `export default {
    plugins: [["ask", { baseUrl: "${tg.url}", apiKey: "${SECRET}" }]],
    telegramBots: [{ token: "43:${SECRET}", proxy: "socks5://me:${SECRET}@127.0.0.1:${port}" }],
  };`;

  const { code, output } = await doctor(config, {
    PORT: port,
    ADMIN_PORT: 0,
    DATABASE_URL: `postgres://me:${SECRET}@127.0.0.1:${port}/db`,
    NATS_URL: `nats://${SECRET}@127.0.0.1:${port}`,
    TELEGRAM_TOKENS: `${hooked.token},42:${SECRET}`,
    TELEGRAM_API_ROOT: tg.url,
  });
  for (const line of [
    /FAIL +config .*"ask".*\n +model: /,
    /FAIL +ports .*set OXHERD_PORT/,
    /WARN +tokens .*Set OXHERD_ONEBOT_TOKEN/,
    /FAIL +database .*OXHERD_DATABASE_URL/,
    /FAIL +nats .*OXHERD_NATS_URL/,
    /FAIL +telegram .*OXHERD_TELEGRAM_DELETE_WEBHOOK/,
    /ok +proxy +127.0.0.1:\d+ takes connections/,
    /FAIL +telegram .*tg:43.*proxy/,
    /FAIL +telegram .*tg:42.*@BotFather/,
  ]) {
    expect(output).toMatch(line);
  }
  expect(output).not.toContain(SECRET);
  expect(code).toBe(1);
});
