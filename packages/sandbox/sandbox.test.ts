import { expect, test } from "vitest";
import { Accounts } from "#accounts";
import { testInstruments } from "../../test/support/instruments.ts";
import { Sandbox } from "./sandbox.ts";

function setUp(options?) {
  const instruments = testInstruments();
  const accounts = new Accounts(instruments.clock);
  const heard = [];
  const sandbox = new Sandbox({ accounts, onEvent: (copy) => heard.push(copy) }, instruments, options);
  const [ox, yak] = [sandbox.addAccount(1, "Ox"), sandbox.addAccount(2, "Yak")];
  const ann = sandbox.addPerson(11, "Ann");
  const chat = sandbox.addGroup(100, { [ox]: "admin", [yak]: "member", [ann]: "member" });
  const act = (account, action) => accounts.linkOf(account).perform({ chat, ...action });
  return { sandbox, accounts, heard, ox, yak, ann, chat, act };
}

const text = (text) => [{ type: "text", text }];

test("every account that can hear gets a copy, under an id of its own", () => {
  const { sandbox, heard, ox, yak, ann, chat } = setUp();
  sandbox.say(chat, ann, "hi");
  expect(heard).toMatchObject([ox, yak].map((account) => ({ account, text: "hi", name: "Ann", sequence: 1 })));
  expect(heard[0].id).not.toBe(heard[1].id);

  sandbox.setCondition(ox, "deaf");
  sandbox.say(chat, ann, "again");
  expect(heard.slice(2)).toMatchObject([{ account: yak }]);
});

test("a quote holds only with the sender's own id, and quoting an account is noticed", async () => {
  const { sandbox, heard, ox, yak, ann, chat, act } = setUp();
  const asked = sandbox.say(chat, ann, "hi");
  const segments = [{ type: "quote", id: heard[0].id }, ...text("hello")];
  for (const account of [ox, yak]) await act(account, { type: "send", segments });
  const [, byOx, byYak] = sandbox.transcript.lines(chat);
  expect([byOx.quotes, byYak.quotes]).toEqual([asked.number, undefined]);

  sandbox.say(chat, ann, "thanks", { quotes: byOx.number });
  expect(heard.at(-1)).toMatchObject({ quotesFleet: true, segments: [{ type: "quote" }, ...text("thanks")] });
});

test("a panel is edited in place, and a press reaches its sender alone", async () => {
  const { sandbox, heard, yak, ann, chat, act } = setUp();
  const buttons = { type: "buttons", rows: [[{ label: "Go", text: "/go" }]] };
  const { id } = await act(yak, { type: "send", segments: text("one"), panel: { key: "menu" } });
  await act(yak, { type: "send", segments: [buttons], panel: { key: "menu" } });
  expect(sandbox.transcript.lines(chat)).toMatchObject([{ number: 1, segments: [buttons] }]);

  sandbox.press(1, ann, "/go");
  expect(heard).toMatchObject([{ account: yak, text: "/go", direct: true, pressed: id }]);
  expect(() => sandbox.press(1, ann, "/other")).toThrow("no such button");
});

test("mutes and roles bind people and accounts, and the runtime is told", async () => {
  const { sandbox, accounts, heard, ox, yak, ann, chat, act } = setUp();
  await expect(act(yak, { type: "mute", user: ann, seconds: 60 })).rejects.toMatchObject({ code: "refused" });
  for (const user of [ann, yak]) await act(ox, { type: "mute", user, seconds: 60 });
  expect(heard[0]).toMatchObject({ kind: "notice", type: "muted", user: ann, operator: ox });
  expect(() => sandbox.say(chat, ann, "hi")).toThrow("Ann is muted");
  expect(accounts.silence(yak, chat)).toBe("muted");
  await expect(act(yak, { type: "send", segments: text("hi") })).rejects.toMatchObject({ code: "refused" });

  sandbox.setRole(chat, yak, "admin");
  expect(accounts.isAdmin(yak, chat)).toBe(true);
});

test("its accounts count as the fleet's only when it stands in for QQ, and reach no other chat", async () => {
  const apart = setUp();
  const { accounts } = apart;
  expect([accounts.online(), accounts.known(), accounts.onlineCount]).toEqual([[], [], 0]);
  for (const chat of ["qq:private:11", "qq:group:100"]) {
    await expect(apart.act(apart.ox, { type: "send", chat, segments: text("hi") })).rejects.toThrow(chat);
  }
  expect(setUp({ platform: "qq" }).accounts.online()).toEqual(["qq:1", "qq:2"]);
});

test("the transcript keeps the latest lines", () => {
  const { sandbox, ann, chat } = setUp({ maxLines: 2 });
  for (const word of ["a", "b", "c"]) sandbox.say(chat, ann, word);
  expect(sandbox.transcript.lines().map(({ number }) => number)).toEqual([2, 3]);
});
