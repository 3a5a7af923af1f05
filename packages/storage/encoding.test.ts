import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeName, encodeValue } from "./encoding.ts";

test("a name is written as it would be inside a JSON string", () => {
  const names = fc.oneof(fc.string({ unit: "binary-ascii" }), fc.string(), fc.string({ unit: "binary" }));
  fc.assert(fc.property(names, (name) => void expect(`"${encodeName(name)}"`).toBe(JSON.stringify(name))));
});

test("a value that is nested too deep, or an array that would be written as something else, is refused", () => {
  const nested = (levels) => JSON.parse(`${"[".repeat(levels)}${"]".repeat(levels)}`);
  expect(encodeValue(nested(1000), 2000, "It")).toHaveLength(2000);
  expect(() => encodeValue(nested(1001), 3000, "It")).toThrow("more than 1000 levels deep");
  expect(() => encodeValue({ list: Object.assign([1], { toJSON: () => 2 }) }, 100, "It")).toThrow('toJSON (at "list")');
});
