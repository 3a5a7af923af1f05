import fc from "fast-check";
import { expect, test } from "vitest";
import { awkward, runs } from "../../test/support/spoil.ts";
import { toMs } from "./duration.ts";

test("any text or number is a finite time, or is refused as no duration", () => {
  const part = fc.constantFrom(..."0159.-e mshd５", "ms", "9".repeat(400), "Infinity");
  const text = fc.array(part, { maxLength: 4 }).map((parts) => parts.join(""));
  const given = fc.oneof(
    text,
    fc.double(),
    awkward.filter((value) => typeof value === "string"),
  );
  fc.assert(
    fc.property(given, (duration) => {
      let ms;
      try {
        ms = toMs(duration);
      } catch (error) {
        return void expect(error.message).toMatch(/is not a duration/);
      }
      expect(ms >= 0 && ms < Infinity).toBe(true);
    }),
    runs(500),
  );
});
