import { expect, test } from "vitest";
import { Accounts } from "#accounts";
import { testInstruments } from "../../test/support/instruments.ts";
import { Mover } from "./mover.ts";
import { Placer } from "./placer.ts";

// What takes many seconds of real time. Each worker's id is its shard's name.
function setUp() {
  const instruments = testInstruments();
  const { clock } = instruments;
  const live = new Set(["a", "b"]);
  const open = () => [...live].map((name) => ({ name, address: name, capacity: 20_000 }));
  const get = (name) => open().find((shard) => shard.name === name);
  const shards = { open, get, nameOf: (worker) => get(worker)?.name, isAwaited: () => false };
  const [accounts, ledger] = [new Accounts(clock), new Map()];
  const placer = new Placer({ accounts, shards, ledger }, instruments);
  let epoch = 0;
  const connect = (account, shard, chats = []) => {
    accounts.apply({ type: "connected", account, epoch: ++epoch, online: true }, shard);
    accounts.apply({ type: "groups", account, chats }, shard);
    placer.adopt();
  };
  const disconnect = (account) =>
    accounts.apply({ type: "presence", account, online: false }, accounts.homeOf(account));
  return { ...instruments, live, accounts, shards, ledger, placer, connect, disconnect };
}

test("reservations expire, are bounded, and leave no assignment", async () => {
  const { clock, metrics, ledger, placer, connect } = setUp();
  for (let i = 0; i < 10_005; i++) placer.place(`qq:${i}`);
  expect(metrics.count("dropped_total", "too_many_reservations")).toBe(5);
  expect(placer.place("qq:100").shard).toBe("a");
  await clock.advance(5000);
  placer.expire();
  connect("qq:20000", "a");
  expect([placer.place("qq:100").shard, ledger.size]).toEqual(["b", 1]);
});

test("a second socket follows the first, also when the door did not follow the hub", () => {
  const { placer, connect } = setUp();
  expect(placer.place("qq:1").shard).toBe("a");
  connect("qq:1", "b");
  expect(placer.place("qq:1").shard).toBe("b");
});

test("an account keeps a lost shard for a while, as the whole fleet may be stopping", async () => {
  const { clock, live, ledger, placer, connect } = setUp();
  connect("qq:1", "a");
  live.delete("a");
  connect("qq:1", "b");
  expect(ledger.get("qq:1").shard).toBe("a");
  await clock.advance(30_000);
  placer.adopt();
  expect(ledger.get("qq:1").shard).toBe("b");
});

test("remembered groups keep an account apart from its fellows before it has connected", () => {
  const { ledger, placer, connect } = setUp();
  ledger.set("qq:1", { shard: "gone", groups: ["qq:group:1"] });
  connect("qq:2", "a", ["qq:group:1"]);
  for (const account of ["qq:3", "qq:4"]) connect(account, "b");
  expect(placer.place("qq:1").shard).toBe("b");
});

test("no account is let go while another moves, or while one of its group has not come back", async () => {
  const { clock, accounts, shards, placer, connect, disconnect } = setUp();
  const neverReturns = async (_worker, account) => {
    disconnect(account);
    return false;
  };
  const calls = { channel() {}, procedure: () => ({ call: neverReturns }) };
  const mover = new Mover({ accounts, shards, placer, sockets: { placeDials() {} }, calls }, clock);
  const move = (account) => mover.move({ account, from: "a", to: "b" }).catch(({ message }) => message);
  for (const account of ["qq:1", "qq:2"]) connect(account, "a", ["qq:group:1"]);

  const [first, second] = await Promise.all([move("qq:1"), move("qq:2")]);
  expect(first).toMatch(/has not connected again/);
  expect(second).toMatch(/Another command is moving qq:1/);
  expect(await move("qq:2")).toMatch(/shares a group with qq:1/);
  connect("qq:1", "b", ["qq:group:1"]);
  expect(await move("qq:2")).toMatch(/qq:2 was let go/);
});
