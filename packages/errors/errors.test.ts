import { expect, test } from "vitest";
import { codeOf, reasonOf } from "#errors";

test.each([
  [Object.assign(new Error("no"), { code: "refused" }), "refused", "no"],
  [{ code: 429, message: "slow down" }, "429", "slow down"],
  [new AggregateError([new Error("::1"), new Error("127.0.0.1")]), undefined, "::1, 127.0.0.1"],
  [new AggregateError([new Error("one")], "all failed"), undefined, "all failed"],
  ["a bare string", undefined, "a bare string"],
  [null, undefined, "null"],
])("%o has the code %s and the reason %j", (thrown, code, reason) => {
  expect([codeOf(thrown), reasonOf(thrown)]).toEqual([code, reason]);
});
