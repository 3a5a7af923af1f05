import { expect, test } from "vitest";
import { placeBots } from "./bots.ts";

const shardsOf = (seats, open) => [...placeBots(new Map(Object.entries(seats)), open)].sort().map(([, shard]) => shard);

test.each([
  ["new bots are spread", { a: {}, b: {}, c: {} }, ["x", "y"], ["x", "y", "x"]],
  ["even shards keep theirs", { a: { shard: "y" }, b: { shard: "x" } }, ["x", "y", "z"], ["y", "x"]],
  ["a new shard relieves a full one", { a: { shard: "x" }, b: { shard: "x" } }, ["x", "y"], ["x", "y"]],
  ["a lost shard's go to the emptiest", { a: { shard: "x" }, b: { shard: "gone" } }, ["x", "y"], ["x", "y"]],
  ["pins hold however uneven", { a: { pin: "y" }, b: { pin: "y" }, c: { shard: "y" } }, ["x", "y"], ["y", "y", "x"]],
  ["a pin to a lost shard waits elsewhere", { a: { pin: "gone" } }, ["x"], ["x"]],
  ["with no shard there is no place", { a: {} }, [], []],
])("%s", (_, seats, open, expected) => {
  expect(shardsOf(seats, open)).toEqual(expected);
});
