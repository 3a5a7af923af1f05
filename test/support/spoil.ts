import fc from "fast-check";

/** Options for a property. `FUZZ=100` hunts with a hundred times the cases. */
export const runs = (count: number) => ({ numRuns: count * Number(process.env.FUZZ ?? 1) });

const TEXTS = ["", " ", "\0", "a\0b", "\ud800", "\udc00x", "__proto__", "constructor", "-1", "1e999", "0x10", "a/b c"];
const NUMBERS = [0, -1, 0.5, 2 ** 31, 2 ** 53, -(2 ** 63), 1e21, 1e308];
const OBJECTS = [
  '{"__proto__":{"x":1}}',
  '{"toString":1,"valueOf":1}',
  '{"length":1e9}',
  '{"constructor":null,"hasOwnProperty":1}',
  "{}",
  "[]",
  "[null]",
  "[[]]",
];

/** A JSON value of the kind that breaks readers. */
export const awkward = fc.oneof(
  fc.constantFrom(null, true, ...TEXTS, "长".repeat(3000)),
  fc.constantFrom(...NUMBERS),
  fc.constantFrom(...OBJECTS, "[".repeat(400) + "]".repeat(400)).map((json) => JSON.parse(json)),
  fc.jsonValue({ maxDepth: 2 }),
);

function pathsIn(value, path = []) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])]);
}

/** One of the samples, with one or two of its fields at any depth left out or made awkward. */
export function spoilt(...samples) {
  return fc.constantFrom(...samples).chain((sample) => {
    const change = fc.tuple(fc.constantFrom(...pathsIn(sample)), fc.option(awkward, { nil: undefined }));
    return fc.array(change, { minLength: 1, maxLength: 2 }).map((changes) => {
      const copy = JSON.parse(JSON.stringify(sample));
      // The deepest first, while the way to it is still there.
      for (const [path, value] of changes.toSorted(([a], [b]) => b.length - a.length)) {
        path.slice(0, -1).reduce((inner, key) => inner[key], copy)[path.at(-1)] = value;
      }
      return JSON.parse(JSON.stringify(copy));
    });
  });
}
