import fc from "fast-check";
import { expect, test } from "vitest";
import { RecentIndex } from "./recent-index.ts";

test("it finds what a search of the latest entries finds, newest first", () => {
  const key = fc.oneof(fc.integer({ min: -3, max: 3 }), fc.integer());
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 5 }), fc.array(key, { maxLength: 60, size: "max" }), (bits, keys) => {
      const index = new RecentIndex(bits);
      for (const [value, key] of keys.entries()) index.add(key, value);
      const latest = [...keys.keys()].slice(-(2 ** bits)).reverse();
      for (const key of [...keys, 0]) {
        const found = [];
        for (let entry = index.find(key); entry; entry = index.find(key, entry)) found.push(index.valueAt(entry));
        expect(found).toEqual(latest.filter((value) => keys[value] === key));
      }
    }),
  );
});
