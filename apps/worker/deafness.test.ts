import { expect, test } from "vitest";
import { Accounts } from "#accounts";
import { Decisions } from "#telemetry";
import { testInstruments } from "../../test/support/instruments.ts";
import { Deafness } from "./deafness.ts";

const [HEARS, MISSES, GROUP] = ["qq:1", "qq:2", "qq:group:10"];

test.each([
  ["stays connected is deaf", false, [MISSES]],
  ["has just connected again is not deaf", true, []],
])("an account that misses messages and %s", async (_, redials, deaf) => {
  const { clock } = testInstruments();
  const [accounts, decisions] = [new Accounts(clock), new Decisions(clock)];
  for (const account of [HEARS, MISSES]) {
    accounts.attach(account, {});
    accounts.apply({ type: "presence", account, online: true });
    accounts.apply({ type: "groups", account, chats: [GROUP] });
  }
  const deafness = new Deafness(accounts, decisions, clock.now());
  for (let second = 1; second <= 5; second++) {
    const message = { chat: GROUP, user: "qq:99", isMessage: true, firstHeardAt: clock.now(), heardBy: [HEARS] };
    decisions.noteChatter(message, "chosen");
    if (redials && second === 4) accounts.attach(MISSES, {});
    await clock.advance(1000);
    deafness.round(clock.now());
  }
  expect(deafness.deaf()).toEqual(deaf);
});
