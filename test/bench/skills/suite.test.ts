import { expect, test } from "vitest";
import { comparePolicies } from "./policies.js";

test("every policy completes the same mix, and is reported for each class", async () => {
  const rows = await comparePolicies({ mixSeconds: 2, load: 0.9, seed: 1, simulated: true });
  expect(rows).toHaveLength(2 * 3 * 3);
  expect(rows[0].load).toBeCloseTo(0.9);
  for (const { failed, meanMs, maxMs } of rows) expect([failed, meanMs > 0, meanMs <= maxMs]).toEqual([0, true, true]);
});
