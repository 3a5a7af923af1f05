import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Chats, World } from "./world.ts";

const ACCOUNTS = ["qq:1", "qq:2", "qq:3", "qq:4", "qq:5", "qq:6"];
const SOLO = "qq:group:9";
const GROUPS = {
  "qq:group:1": ACCOUNTS,
  "qq:group:2": ACCOUNTS.slice(0, 3),
  "qq:group:3": ACCOUNTS.slice(3),
  "qq:group:4": ACCOUNTS.slice(1, 5),
  [SOLO]: ["qq:1"],
};
const SHARED = Object.keys(GROUPS).filter((chat) => chat !== SOLO);

function generator(seed) {
  let state = seed;
  return (n) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * n);
  };
}

/** Three workers with two accounts each. */
async function cluster(seed = 1, options = {}) {
  const world = new World(generator(seed), options);
  for (let i = 0; i < 3; i++) await world.addWorker();
  const chats = new Chats(world, structuredClone(GROUPS));
  for (const [i, account] of ACCOUNTS.entries()) chats.connect(account, world.workers[i % 3]);
  await world.clock.advance(100);
  const answered = () => world.answers.splice(0).map(({ text }) => text);
  return { world, chats, answered, pass: (ms) => world.clock.advance(ms) };
}

/** Traffic under random faults. Gives what was answered more often than it was said, and the share answered. */
async function storm(seed, options) {
  const { world, chats, pass } = await cluster(seed, options);
  const { random, clock } = world;
  const pick = (items) => items[random(items.length)];
  const living = () => world.workers.filter(({ dead, serving }) => serving && !dead);
  const faults = [
    () => pick(living()).freeze(random(10_000)),
    () => (world.maxDelayMs = pick([5, 5, 100, 1500])),
    () => chats.connect(pick(ACCOUNTS), pick(living())),
    () => {
      const worker = pick(living());
      worker.run(() => worker.peers.setDraining(!worker.peers.isDraining(worker.id)));
    },
    () => {
      const worker = pick(living());
      worker.cut = true;
      clock.after(random(8000), () => (worker.cut = false));
    },
    () => {
      if (!world.natsUp) return;
      world.setNats(false, { wipe: random(3) === 0 });
      clock.after(random(5000), () => world.setNats(true));
    },
    async () => {
      if (living().length < 2) return;
      const victim = pick(living());
      victim.dead = true;
      for (const [account, home] of chats.homes) {
        if (home === victim) clock.after(3000, () => chats.connect(account, pick(living())));
      }
      await world.addWorker();
    },
  ];

  for (let step = 0; step < 150; step++) {
    const chat = pick(Object.keys(GROUPS));
    const options = { maxDelayMs: pick([0, 20, 400]), mention: random(6) === 0 ? pick(GROUPS[chat]) : undefined };
    const text = `${pick(["/", "/", "/", "!", "?", ""])}${step}`;
    for (let times = random(8) === 0 ? 2 : 1; times > 0; times--) chats.say(chat, text, options);
    if (random(10) === 0) chats.welcome(chat, `qq:${1000 + step}`, options);
    if (random(15) === 0) await pick(faults)();
    await pass(random(200));
  }
  world.maxDelayMs = 5;
  await pass(20_000);

  const counts = new Map();
  for (const { text, part, account } of world.answers) {
    const key = part === "fanout" ? `${text} ${account}` : text;
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const timesSaid = (key) => chats.said.filter((text) => text === key.split(" ")[0]).length || 1;
  const commands = chats.said.filter((text) => text.startsWith("/"));
  return {
    doubled: [...counts].filter(([key, count]) => count > timesSaid(key)),
    share: commands.filter((text) => counts.has(text)).length / commands.length,
  };
}

describe("under delay, reordering, crashes, pauses and outages", () => {
  test("nothing is answered twice, and most is answered", { timeout: 600_000 }, async () => {
    const shares = [];
    const property = fc.asyncProperty(fc.noShrink(fc.noBias(fc.nat())), async (seed) => {
      const { doubled, share } = await storm(seed);
      shares.push(share);
      expect(doubled).toEqual([]);
    });
    await fc.assert(property, { numRuns: Number(process.env.STORMS ?? 40) });
    expect(shares.reduce((a, b) => a + b) / shares.length).toBeGreaterThan(0.8);
  });

  test("it is the claims that prevent it", async () => {
    const storms = [];
    for (const seed of [1, 2, 3]) storms.push(await storm(seed, { claiming: false }));
    expect(storms.flatMap(({ doubled }) => doubled)).not.toEqual([]);
  });
});

describe("one fault at a time", () => {
  const askEverywhere = (chats) => {
    for (const chat of SHARED) chats.say(chat, `/${chat}`);
    return SHARED.map((chat) => `/${chat}`);
  };

  test("with none, chatter costs no claim, and commands keep their order", async () => {
    const { world, chats, answered, pass } = await cluster();
    for (const chat of SHARED) chats.say(chat, "chatter");
    await pass(1000);
    expect(world.store.claims.size).toBe(0);
    const commands = Array.from({ length: 30 }, (_, i) => `/${i}`);
    for (const text of commands) chats.say(SHARED[0], text, { maxDelayMs: 50 });
    await pass(1000);
    expect(answered()).toEqual(commands);
    expect(world.workers.map(({ metrics }) => metrics.count("replays_total"))).toEqual([0, 0, 0]);
  });

  test.each([0, 1, 2])("what is said after worker %i dies is answered within three seconds", async (victim) => {
    const { world, chats, answered, pass } = await cluster();
    world.workers[victim].dead = true;
    const asked = askEverywhere(chats);
    await pass(3000);
    expect(answered().sort()).toEqual(asked);
  });

  test.each([
    ["each that it hears", [2, 3], 3],
    ["none twice", [1, 2, 3], 3],
    ["none twice, in whatever order they come", [3, 1, 2], 3],
    ["none that it cannot tell from the first", [undefined], 1],
  ])("of like messages in one second, a group's next holder answers %s", async (_, sequences, answers) => {
    const { world, chats, answered, pass } = await cluster();
    const chat = "qq:group:8";
    const hear = (account, sequence) => {
      const worker = chats.homes.get(account);
      const copy = { kind: "message", account, chat, user: "qq:50", time: 1000, text: "/again", segments: [] };
      worker.gate.hear({ ...copy, id: `${sequence}`, sequence }, worker.clock.now());
    };
    const leaveTo = (account) => {
      chats.groups[chat] = [account];
      for (const each of ["qq:1", "qq:2"]) chats.connect(each, chats.homes.get(each));
      return pass(100);
    };
    await leaveTo("qq:1");
    hear("qq:1", 1);
    await leaveTo("qq:2");
    for (const sequence of sequences) hear("qq:2", sequence);
    await pass(1000);
    expect(world.answers[0].account).toBe("qq:1");
    expect(answered()).toHaveLength(answers);
  });

  test("a frozen worker's accounts go offline for the others, and come back with it", async () => {
    const { world, pass } = await cluster();
    const [frozen, other] = world.workers;
    frozen.freeze(8000);
    await pass(3000);
    expect(other.accounts.online()).toHaveLength(4);
    await pass(6000);
    expect(world.workers.map(({ accounts }) => accounts.online().length)).toEqual([6, 6, 6]);
  });

  test("without NATS a group with one account goes on, and the others are answered when it returns", async () => {
    const { world, chats, answered, pass } = await cluster();
    world.setNats(false);
    const asked = askEverywhere(chats);
    chats.say(SOLO, "/alone");
    await pass(30_000);
    expect(answered()).toEqual(["/alone"]);
    world.setNats(true);
    await pass(5000);
    expect(answered().sort()).toEqual(asked);
  });

  test("an account that joins a lone one during an outage leaves the group to it", async () => {
    const { world, chats, answered, pass } = await cluster();
    world.setNats(false);
    for (const account of ["qq:2", "qq:3"]) {
      chats.groups[SOLO].push(account);
      chats.connect(account, chats.homes.get(account));
    }
    chats.say(SOLO, "/once");
    await pass(1000);
    world.setNats(true);
    await pass(5000);
    expect(answered()).toEqual(["/once"]);
  });

  test("when the claims are lost, what was heard before is dropped and counted", async () => {
    const { world, chats, answered, pass } = await cluster();
    world.setNats(false, { wipe: true });
    chats.say(SHARED[0], "/before");
    await pass(1000);
    world.setNats(true);
    await pass(2000);
    chats.say(SHARED[0], "/after");
    await pass(5000);
    expect(answered()).toEqual(["/after"]);
    expect(world.workers.some(({ metrics }) => metrics.count("dropped_total", "claims_lost") > 0)).toBe(true);
  });

  test("a newcomer knows every account, a dead worker's too, and the newer connection wins", async () => {
    const { world, chats, pass } = await cluster();
    const [dead, second] = world.workers;
    dead.dead = true;
    second.accounts.apply({ type: "standing", account: "qq:2", chat: SHARED[0], mutedForMs: 60_000 });
    await pass(3000);
    const { worker } = await world.addWorker();
    const silences = ["qq:1", "qq:2", "qq:3"].map((account) => worker.accounts.silence(account, SHARED[0]));
    expect(silences).toEqual(["offline", "muted", undefined]);
    expect(worker.accounts.isFleet("qq:1")).toBe(true);

    chats.connect("qq:2", worker);
    await pass(100);
    second.accounts.apply({ type: "presence", account: "qq:2", online: false });
    await pass(100);
    expect([second.accounts.homeOf("qq:2"), second.accounts.linkOf("qq:2")]).toEqual([worker.id, undefined]);
    expect([second, worker].map(({ accounts }) => accounts.isOnline("qq:2"))).toEqual([true, true]);
  });

  test("a worker of another protocol is refused, and remembered for a while", async () => {
    const { world, pass } = await cluster();
    const { started } = await world.addWorker(999);
    await expect(started).rejects.toThrow(/speaks cluster protocol 1, and this version of Oxherd speaks 999/);
    const { peers } = world.workers[0];
    expect(peers.workers()).toHaveLength(3);
    expect(peers.refused()).toMatchObject([{ protocol: 999 }]);
    world.workers.at(-1).peers.leave();
    await pass(301_000);
    expect(peers.refused()).toEqual([]);
  });

  test("a call to a worker that dies ends as unanswered, and the next is not sent", async () => {
    const { world, pass } = await cluster();
    const [caller, callee] = world.workers;
    callee.dead = true;
    const call = () =>
      caller.calls
        .procedure("any")
        .call(callee.id, {}, { timeoutMs: 60_000 })
        .catch(({ code }) => code);
    const first = call();
    await pass(3000);
    expect([await first, await call()]).toEqual(["unanswered", "unreachable"]);
  });
});
