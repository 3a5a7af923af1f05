import fc from "fast-check";
import { expect, test } from "vitest";
import { read } from "./snapshot.ts";
import { Totals } from "./totals.ts";

const counted = (value) => [
  { name: "oxherd_copies_total", help: ".", type: "counter", values: [{ labels: {}, value }] },
];

test("whoever reports when, and across a hub's restarts, the total is the sum of each run's last count", () => {
  const step = fc.record({ run: fc.nat(5), grown: fc.nat(100), restartsHub: fc.boolean() });
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      let totals = new Totals();
      const counts = Array(6).fill(0);
      for (const { run, grown, restartsHub } of steps) {
        totals.add(`${run}`, counted((counts[run] += grown)));
        totals.trim(1);
        if (restartsHub) totals = new Totals(JSON.parse(JSON.stringify(totals.save())));
        expect(read(totals.snapshot(), "copies_total")).toBe(counts.reduce((a, b) => a + b));
      }
    }),
  );
});

test("a worker that restarts without end takes bounded memory", () => {
  const totals = new Totals();
  for (let run = 0; run < 500; run++) {
    totals.add(`${run}`, counted(2));
    totals.trim(1);
  }
  expect([read(totals.snapshot(), "copies_total"), totals.save().counted.length]).toEqual([1000, 65]);
});
