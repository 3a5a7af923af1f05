import { expect, it } from "vitest";
import { hosting } from "./host.fixture.ts";

it.each([
  ["passive_ai", "remote"],
  ["passive_http", "remote"],
  ["passive_render", "remote"],
  ["passive_db", "storage"],
  ["passive_light", "chat"],
  ["command_exact", "command"],
  ["command_regex", "command"],
  ["storage", "storage"],
])("takes the lane %s for %s", async (name, lane) => {
  const { host } = await hosting((plugin) => plugin.keyword("hi", { lane: name }, () => {}));
  expect(host.explain({ text: "hi" }).matchers).toMatchObject([{ lane }]);
});

it.each(["passive", "PASSIVE_AI", "constructor", 3])("refuses the lane %s, and lists the right ones", async (lane) => {
  const error = await hosting((plugin) => plugin.keyword("hi", { lane }, () => {})).catch((error) => error);
  expect(error.cause.message).toMatch(/"command"\|"chat"\|"storage"\|"remote"/);
});
