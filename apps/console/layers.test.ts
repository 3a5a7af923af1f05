import { expect, test } from "vitest";
import { layersOf } from "./layers.ts";

const drawn = (graph) =>
  layersOf(Object.entries(graph).map(([name, needs]) => ({ name, needs: [...needs].map((name) => ({ name })) }))).map(
    (part) => part.map((column) => column.map(({ name }) => name).join("")).join(" "),
  );

test.each([
  ["a diamond", { d: "bc", b: "a", c: "a", a: "" }, ["a bc d"]],
  ["a short cut", { a: "", b: "a", c: "ab" }, ["a b c"]],
  ["parts that share nothing", { a: "", x: "", b: "a" }, ["a b", "x"]],
  ["an optional need that is missing", { a: "z" }, ["a"]],
  ["a circle", { a: "b", b: "a" }, ["b a"]],
])("%s", (_, graph, parts) => {
  expect(drawn(graph)).toEqual(parts);
});
