import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { A, ALICE, B, C, GROUP, message, notice, openGate } from "./gate.fixture.ts";
import { MAX_SIGHTINGS, MAX_TWINS } from "./sightings.ts";

describe("the responder", () => {
  test("answers although its copy comes last", () => {
    const { hear, handled, deliveries } = openGate();
    const hi = message("hi");
    hear(hi(C), hi(B));
    expect(deliveries).toEqual([]);
    hear(hi(A));
    expect(deliveries[0].sighting.idOf(B)).toBe(hi(B).id);
    expect(handled()).toEqual([`${A} all hi`]);
  });

  test("loses the chat when its copy is 250 ms late, and the chat stays in order", async () => {
    const { hear, handled, clock } = openGate();
    const [one, two, three] = ["1", "2", "3"].map((text) => message(text));
    hear(one(B), two(B), two(A));
    await clock.advance(249);
    expect(handled()).toEqual([]);
    await clock.advance(1);
    hear(one(A), three(A), three(B));
    expect(handled()).toEqual([`${B} all 1`, `${B} all 2`, `${B} all 3`]);
  });

  test.each([
    ["muted", { type: "standing", chat: GROUP, mutedForMs: 9000 }],
    ["kicked", { type: "left", chat: GROUP }],
    ["offline", { type: "presence", online: false }],
    ["resting", { type: "rest", forMs: 9000 }],
  ])("is replaced at once when %s", (_, change) => {
    const { hear, handled, accounts } = openGate();
    accounts.apply({ account: A, ...change });
    const hi = message("hi");
    hear(hi(A), hi(B), hi(C));
    expect(handled()).toEqual([`${B} all hi`]);
  });

  test("is picked so that chats spread, and never among the deaf", async () => {
    const { hear, deliveries, accounts, clock } = openGate();
    const chats = Array.from({ length: 8 }, (_, i) => `qq:group:${i}`);
    for (const account of [A, B, C]) accounts.apply({ type: "groups", account, chats: [GROUP, ...chats] });
    hear(message("A is deaf")(B));
    await clock.advance(250);
    for (const chat of chats.slice(1)) hear(...[B, C].map((id) => message("hi", { chat, sequence: 1 })(id)));
    expect(deliveries).toHaveLength(8);
    expect([A, B, C].map((id) => accounts.loadOf(id))).toEqual([0, 4, 4]);
  });

  test("that is stuck gives way, and is passed over in a takeover, until no other member is left", async () => {
    const { hear, handled, accounts, clock } = openGate();
    accounts.apply({ type: "stuck", account: A, forMs: 60_000 });
    hear(...[A, B, C].map((id) => message("one", { sequence: 1 })(id)));
    hear(...[A, C].map((id) => message("B is deaf", { sequence: 2 })(id)));
    await clock.advance(250);
    await new Promise(setImmediate);
    for (const account of [B, C]) accounts.apply({ type: "presence", account, online: false });
    hear(message("alone", { sequence: 3 })(A));
    expect(handled()).toEqual([`${B} all one`, `${C} all B is deaf`, `${A} all alone`]);
  });

  test("with nobody able to speak, only passive handlers run", () => {
    const { hear, handled, stand } = openGate();
    for (const account of [A, B, C]) stand(account, { allMuted: true });
    hear(...[A, B, C].map((id) => message("hi", { sequence: 1 })(id)));
    expect(handled()).toEqual([`${A} passive hi`]);
  });

  test("closing delivers what waits", async () => {
    const { hear, handled, gate } = openGate();
    hear(message("hi")(B));
    await gate.stop();
    expect(handled()).toEqual([`${B} all hi`]);
  });
});

describe("identity", () => {
  test("any mix of clients, losses and arrival orders gives each message once", async () => {
    const scenario = fc.record({
      texts: fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 8 }),
      numbered: fc.array(fc.boolean(), { minLength: 3, maxLength: 3 }),
      hearsAll: fc.nat(2),
      losses: fc.infiniteStream(fc.boolean()),
      turns: fc.infiniteStream(fc.nat(2)),
    });
    const property = fc.asyncProperty(scenario, async ({ texts, numbered, hearsAll, losses, turns }) => {
      const { hear, deliveries, clock } = openGate();
      const messages = texts.map((text) => message(text));
      const streams = [A, B, C].map((account, i) =>
        messages
          .filter(() => i === hearsAll || losses.next().value)
          .map((copy) => copy(account, numbered[i] ? {} : { sequence: undefined })),
      );
      for (let left = streams; left.length > 0; left = left.filter((stream) => stream.length > 0)) {
        hear(...left[turns.next().value % left.length].splice(0, 1));
      }
      await clock.advance(250);
      expect(deliveries.map(({ event }) => event.text).sort()).toEqual(texts.toSorted());
    });
    await fc.assert(property, { numRuns: 500 });
  });

  test("sequences tell apart twins that different accounts heard", async () => {
    const { hear, handled, clock } = openGate();
    hear(message("hi")(A), message("hi")(B));
    await clock.advance(250);
    expect(handled()).toEqual([`${A} all hi`, `${B} all hi`]);
  });

  test("a sequence joins copies whose times differ, but not a wrapped one", () => {
    const { hear, handled } = openGate();
    const hi = message("hi", { sequence: 7 });
    hear(hi(B, { time: 1003 }), hi(A), message("later", { sequence: 7, time: 1050 })(A));
    expect(handled()).toEqual([`${A} all hi`, `${A} all later`]);
  });

  test.each([{}, { sequence: undefined }, { chat: "qq:private:50" }])("a copy sent again is one: %j", (fields) => {
    const { hear, handled, metrics } = openGate();
    const hi = message("hi", fields);
    hear(hi(A), hi(A));
    expect(handled()).toEqual([`${A} all hi`]);
    expect(metrics.count("dropped_total", "repeat_copy")).toBe(1);
  });

  test("with no sequence, a time that a client made up may be a second off, and QQ's own may not", async () => {
    const { hear, handled, clock } = openGate();
    const [early, late, twice] = ["early", "late", "twice"].map((text) => message(text, { sequence: undefined }));
    const madeUp = { time: 1001, localTime: true };
    hear(early(A, madeUp), early(B), late(A), late(B, madeUp), twice(A), twice(B, { time: 1001 }));
    await clock.advance(250);
    expect(handled()).toEqual([`${A} all early`, `${A} all late`, `${A} all twice`, `${B} all twice`]);
  });

  test("the same words to two accounts in private are two messages", () => {
    const { hear, handled } = openGate();
    const hi = message("hi", { chat: "qq:private:50", sequence: undefined });
    hear(hi(A), hi(B));
    expect(handled()).toEqual([`${A} all hi`, `${B} all hi`]);
  });

  test("a flood is handled whole, and a straggler's copy of what it pushed out is not handled again", async () => {
    const { hear, deliveries, metrics, clock } = openGate();
    const flood = Array.from({ length: MAX_SIGHTINGS + 10 }, (_, i) => message(`m${i}`));
    for (const copy of flood) hear(copy(A));
    hear(flood[0](B));
    await clock.advance(250);
    expect(deliveries).toHaveLength(flood.length);
    expect(metrics.count("dropped_total", "forgotten_copy")).toBe(1);
  });

  test("a flood of one unnumbered message is cut off, and no account's copy of it is handled again", async () => {
    const { hear, deliveries, metrics, clock } = openGate();
    const flood = Array.from({ length: MAX_TWINS + 10 }, () => message("same", { sequence: undefined, time: 1 }));
    for (const account of [A, B]) for (const copy of flood) hear(copy(account));
    await clock.advance(250);
    expect(deliveries).toHaveLength(MAX_TWINS);
    expect(metrics.count("dropped_total", "repeat_copy")).toBeGreaterThanOrEqual(10);
  });

  test("the fleet's own messages and pokes trigger nothing", () => {
    const { hear, handled, accounts } = openGate();
    accounts.apply({ type: "presence", account: C, online: false });
    hear(message("hi", { user: B })(A), message("hi", { user: C })(A), message("hi", { user: "qq:9" })(A));
    hear(notice("poked", { user: A, operator: B })(A), notice("kicked", { operator: B })(A));
    expect(handled()).toEqual([`${A} all kicked`]);
  });
});

describe("a mention", () => {
  test("is answered by that account, and leaves the responder in place", () => {
    const { hear, handled } = openGate();
    for (const copy of [message("you", { mentions: [ALICE, C] }), message("anyone")]) hear(copy(A), copy(B), copy(C));
    expect(handled()).toEqual([`${C} all you`, `${A} all anyone`]);
  });

  test("is answered whenever its copy comes, while the chat goes on", async () => {
    const { hear, handled, clock, deliveries } = openGate();
    const you = message("you", { mentions: [C] });
    hear(you(A), message("next")(A));
    await clock.advance(60_000);
    expect(deliveries[0]).toMatchObject({ speaker: C, named: true });
    hear(you(B), you(C));
    expect(handled()).toEqual([`${A} passive you`, `${A} all next`, `${C} active you`]);
  });

  test("of a muted account is answered by nobody, unless another is mentioned too", () => {
    const { hear, handled, stand } = openGate();
    stand(C, { mutedForMs: 9000 });
    for (const copy of [message("one", { mentions: [C] }), message("two", { mentions: [C, B] })]) {
      hear(copy(A), copy(B), copy(C));
    }
    expect(handled()).toEqual([`${A} passive one`, `${B} all two`]);
  });
});

describe("policies", () => {
  test("fanout reaches every account that can speak, early or late", async () => {
    const { hear, handled, clock, stand } = openGate();
    const [first, second] = [message("/all"), message("/all")];
    hear(first(B), first(A));
    await clock.advance(5000);
    hear(first(C));
    expect(handled()).toEqual([`${A} all /all`, `${A} fanout /all`, `${B} fanout /all`, `${C} fanout /all`]);
    stand(B, { mutedForMs: 9000 });
    hear(second(A), second(B), second(C));
    expect(handled()).toEqual([`${A} all /all`, `${A} fanout /all`, `${C} fanout /all`]);
  });

  test("a mention narrows fanout to that account", () => {
    const { hear, handled } = openGate();
    const all = message("/all", { mentions: [B] });
    hear(all(A), all(B), all(C));
    expect(handled()).toEqual([`${B} all /all`, `${B} fanout /all`]);
  });

  test("an admin's work goes to a stuck admin only when no other has heard it in time", async () => {
    const { hear, handled, stand, accounts, clock } = openGate();
    for (const admin of [B, C]) stand(admin, { role: "admin" });
    accounts.apply({ type: "stuck", account: B, forMs: 60_000 });
    hear(...[A, B, C].map((id) => message("/kick", { sequence: 1 })(id)));
    hear(...[A, B].map((id) => message("/kick", { sequence: 2 })(id)));
    await clock.advance(250);
    await new Promise(setImmediate);
    expect(handled()).toEqual([`${C} all /kick`, `${B} all /kick`]);
  });

  test("an admin's work goes to the admin, even a slow one, and else to the responder", async () => {
    const { hear, handled, stand, clock } = openGate();
    const [none, prompt, slow] = [1, 2, 3].map(() => message("/kick"));
    hear(none(A), none(B), none(C));
    stand(C, { role: "admin" });
    hear(prompt(A), prompt(B), prompt(C), slow(A));
    await clock.advance(1000);
    hear(slow(B), slow(C));
    expect(handled()).toEqual([`${A} all /kick`, `${C} all /kick`, `${A} passive /kick`, `${C} active /kick`]);
  });
});

describe("notices and requests", () => {
  test("a notice is one although clients stamp it differently, and two like notices are two", () => {
    const { hear, handled } = openGate();
    const recall = notice("recalled");
    hear(recall(B, { time: 1001 }), recall(B), recall(A), recall(C, { time: 4600 }), recall(A), recall(C));
    expect(handled()).toEqual([`${A} all recalled`, `${A} all recalled`]);
  });

  test("a like notice a minute later is new, whoever hears it", async () => {
    const { hear, handled, clock, accounts } = openGate();
    hear(notice("joined")(A));
    await clock.advance(60_000);
    hear(notice("joined", { time: 1060 })(B));
    await clock.advance(250);
    expect(handled()).toEqual([`${A} all joined`, `${B} all joined`]);
    expect(accounts.responderOf(GROUP)).toBe(A);
  });

  test("a notice about a fleet account goes to it, muted or not", () => {
    const { hear, handled, stand } = openGate();
    stand(C, { mutedForMs: 9000 });
    const muted = notice("muted", { user: C });
    hear(muted(A), muted(B), muted(C));
    expect(handled()).toEqual([`${C} all muted`]);
  });

  test("a join request is handled once, and an invitation by each account", () => {
    const { hear, handled } = openGate();
    const [join, invite] = ["join", "invite"].map((type) => notice(type, { kind: "request" }));
    hear(join(C), join(B), invite(A), invite(B));
    expect(handled()).toEqual([`${C} all join`, `${A} all invite`, `${B} all invite`]);
  });
});
