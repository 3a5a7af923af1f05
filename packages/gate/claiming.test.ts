import { expect, test } from "vitest";
import { localCoordination } from "#coordination";
import { testInstruments } from "../../test/support/instruments.ts";
import { Claiming, MAX_HELD_DELIVERIES } from "./claiming.ts";
import { A, message } from "./gate.fixture.ts";

test("chatter behind a claim that hangs is kept only up to a limit, and in order", async () => {
  const instruments = testInstruments();
  let settle;
  const events = { claim: () => new Promise((resolve) => (settle = resolve)) };
  const handled = [];
  const claiming = new Claiming(
    { ...localCoordination(instruments.clock), events },
    { goesOn: () => false },
    { handle: ({ receivedAt }) => handled.push(receivedAt) },
    instruments,
  );
  const event = message("hello")(A);
  for (let i = 0; i < MAX_HELD_DELIVERIES + 5; i++) {
    claiming.handle({ event, part: "all", plan: { active: i === 0 }, receivedAt: i, sighting: {} });
  }
  expect(handled).toEqual([]);

  settle(true);
  await claiming.idle();
  expect(handled).toEqual(Array.from({ length: MAX_HELD_DELIVERIES }, (_, i) => i));
  expect(await instruments.metrics.registry.metrics()).toMatch(/reason="claims_full"} 5\n/);
});
