import { setImmediate as turn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Rounds } from "./rounds.ts";

test("calls that come during a round share the next, even if it fails, and other keys do not wait", async () => {
  const started = [];
  const rounds = new Rounds(
    (key, items) => new Promise((resolve, reject) => started.push({ key, items, resolve, reject })),
  );
  const join = (key, item) => rounds.join(key, key, item);

  const early = Promise.allSettled([join("a", 1), join("a", 2)]);
  await turn();
  const late = Promise.all([join("a", 3), join("a", 4)]);
  join("b", 5);
  await turn();
  expect(started.map(({ items }) => items)).toEqual([[1, 2], [5]]);

  started[0].reject(new Error("down"));
  await turn();
  expect(started[2]).toMatchObject({ key: "a", items: [3, 4] });
  started[2].resolve("fresh");
  expect((await early).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  expect(await late).toEqual(["fresh", "fresh"]);
});
