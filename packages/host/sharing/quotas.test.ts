import { expect, onTestFinished, test, vi } from "vitest";
import { startPostgres } from "../../../test/support/postgres.ts";
import { open } from "../../storage/storage.fixture.ts";
import { GROUP, hosting, storeInMemory } from "../host.fixture.ts";

const USED_UP = "That has been used up for now. Try again later.";
const limited = (options, store = storeInMemory()) =>
  hosting((plugin) => plugin.command("go", options, (ctx) => ctx.reply(ctx.rest)), { store });

test.each([
  ["member", ["first", "other person", "other chat"]],
  ["person", ["first", "other person"]],
  ["chat", ["first", "other chat"]],
])("a limit per %s", async (per, expected) => {
  for (const options of [{ cooldown: { for: "1h", per } }, { quota: { times: 1, every: "1d", per } }]) {
    const at = await limited(options);
    await at.say("/go first");
    await at.say("/go again");
    await at.say("/go other person", "qq:51");
    await at.say("/go other chat", "qq:50", { chat: "qq:private:50" });
    expect(at.sent.filter((text) => text !== USED_UP)).toEqual(expected);
  }
});

test("a quota says once that it is used up, outlasts a restart, and comes back at its time", async () => {
  const store = storeInMemory();
  const options = { quota: { times: 2, cron: "0 0 * * *", timeZone: "Asia/Shanghai" } };
  await (await limited(options, store)).say("/go 1");
  const at = await limited(options, store);
  for (const n of [2, 3, 4]) await at.say(`/go ${n}`);
  await at.clock.advance(86_400_000);
  await at.say("/go 5");
  expect(at.sent).toEqual(["2", USED_UP, "5"]);
});

test("a call during the cooldown uses none of the quota", async () => {
  const at = await limited({ cooldown: "1s", quota: { times: 2, every: "365d" } });
  for (const n of [1, 2]) await at.say(`/go ${n}`);
  expect(at.host.explain({ text: "/go", chat: GROUP, user: "qq:50" }).matchers[0].outcome).toBe("cooldown");
  await at.clock.advance(1000);
  await at.say("/go 3");
  expect(at.sent).toEqual(["1", "3"]);
});

test("the rows of periods that are over are deleted, and no others", async () => {
  const server = await startPostgres();
  const store = await open({ databaseUrl: await server.freshDatabase() });
  onTestFinished(() => store.close().then(server.destroy));
  const at = await limited({ quota: { times: 1, every: "1h" } }, store);
  const other = { plugin: "test", name: "quota of its own", scope: "kept" };
  await store.state.update(other, () => ({ until: 1, text: "\0" }));
  const scopes = async () => (await store.sql.query({ text: "select scope from oxherd.state order by 1" })).rows;

  await at.say("/go first");
  await vi.waitFor(() => expect(at.sent).toEqual(["first"]), 10_000);
  await at.clock.advance(3_600_000);
  await at.say("/go second", "qq:51");
  await expect.poll(scopes, { timeout: 10_000 }).toEqual([{ scope: "kept" }, { scope: `${GROUP}/qq:51/` }]);
});
