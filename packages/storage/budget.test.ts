import { expect, test, vi } from "vitest";
import { testInstruments } from "../../test/support/instruments.ts";
import { Budget } from "./budget.ts";

function budgetOf(size) {
  const instruments = testInstruments();
  return { ...instruments, budget: new Budget(size, { pgMaxWaiting: 2, pgAcquireTimeoutSec: 5 }, instruments) };
}

test("admits waiters in order, and sheds those past the limits", async () => {
  const { budget, clock, metrics } = budgetOf(1);
  await budget.acquire();
  const first = budget.acquire();
  const second = budget.acquire().catch((error) => error);
  await expect(budget.acquire()).rejects.toMatchObject({ code: "storage_busy" });
  expect(await metrics.registry.metrics()).toContain("oxherd_pool_waiting 2");
  budget.release();
  await first;
  await clock.advance(5000);
  expect(await second).toMatchObject({ code: "storage_busy" });
  expect(["pool_queue_full", "pool_wait_timeout"].map((reason) => metrics.count("dropped_total", reason))).toEqual([
    1, 1,
  ]);
  budget.release();
  await budget.acquire();
});

test("pauses optional work first, recovers, and then stops its timer", async () => {
  const { budget, clock } = budgetOf(2);
  const changes = [];
  budget.onChange(() => changes.push([budget.pausesOptional, budget.storageLaneShare]));
  await Promise.all([budget.acquire(), budget.acquire()]);
  await clock.advance(3000);
  expect([changes[0], changes.at(-1)]).toEqual([
    [true, 1],
    [true, 0.25],
  ]);
  budget.release();
  budget.release();
  await clock.advance(4000);
  expect([budget.pressure, changes.at(-1)]).toEqual([0, [false, 1]]);

  const after = vi.spyOn(clock, "after");
  await clock.advance(1000);
  expect(after).not.toHaveBeenCalled();
});

test("a pool of one is pressed by waiting, not by use", async () => {
  const { budget, clock } = budgetOf(1);
  await budget.acquire();
  await clock.advance(3000);
  expect(budget.pressure).toBe(0);
  const waiting = budget.acquire();
  await clock.advance(3000);
  expect(budget.pausesOptional).toBe(true);
  budget.close();
  await expect(waiting).rejects.toMatchObject({ code: "storage_unavailable" });
});

test("no wait times out while Oxherd has the database to itself", async () => {
  const { budget, clock } = budgetOf(1);
  const alone = budget.alone(() => new Promise((resolve) => clock.after(60_000, resolve)));
  const [first, second] = [budget.acquire(), budget.acquire().catch((error) => error)];
  await clock.advance(0);
  await clock.advance(60_000);
  await Promise.all([alone, first]);
  await clock.advance(5000);
  expect(await second).toMatchObject({ code: "storage_busy" });
});
