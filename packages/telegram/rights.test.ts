import { expect, test } from "vitest";
import { testInstruments } from "../../test/support/instruments.ts";
import { Rights } from "./rights.ts";
import { decodeUpdate } from "./updates.ts";

const [GROUP, ANN, BOB] = ["tg:group:-5", "tg:50", "tg:51"];

test.each([
  ["member", "member", 2],
  ["administrator", "admin", 1],
])("a bot that is a %s and is told nothing takes a demoted admin for a %s after 30 s", async (status, role, asked) => {
  const { clock } = testInstruments();
  const lists = [[{ status: "administrator", user: { id: 50 } }], []];
  const call = async (method) => (method === "getChatMember" ? { status } : lists.shift());
  const accounts = { silence: () => undefined, isAdmin: () => false };
  const rights = new Rights({ account: "tg:1", call }, { clock, accounts, facts: { record: async () => {} } });
  async function roleOf(user) {
    rights.doubt(user, GROUP);
    await rights.survey([GROUP]);
    return rights.roleOf(user, GROUP);
  }

  expect(await roleOf(ANN)).toBe("admin");
  await clock.advance(30_000);
  expect([await roleOf(BOB), lists.length]).toEqual(["member", 1]);
  expect([await roleOf(ANN), 2 - lists.length]).toEqual([role, asked]);
});

test.each(["member", "left", "kicked"])("an admin who is now %s changes the list", (status) => {
  const user = { id: 50 };
  const change = { chat: { id: -5 }, from: user, date: 1, old_chat_member: { status: "administrator", user } };
  const chat_member = { ...change, new_chat_member: { status, user } };
  expect(decodeUpdate({ chat_member }, { isFleet: () => false })).toContainEqual({ type: "admins", chat: GROUP });
});
