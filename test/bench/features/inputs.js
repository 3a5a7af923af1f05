// What the plugin, the floors and the load agree on.
import { scatter } from "../../support/fleet/numbers.js";
import { FIRST_GROUP, WORDS } from "../messages/traffic.js";

/** Groups that ask nothing, and are only sent to. The one at index `i` has the account at `i % ACCOUNTS`. */
export const AUDIENCE = Array.from({ length: 1000 }, (_, i) => FIRST_GROUP + 100_000 + i);
export const ACCOUNTS = 16;

export const range = (count) => Array.from({ length: count }, (_, i) => i);
const below = (limit, seed) => (scatter(seed + 1) >>> 0) % limit;

export const phrase = (words, seed) =>
  range(words)
    .map((i) => WORDS[below(WORDS.length, seed * 1000 + i)])
    .join(" ");

/** A player's bag, of about 70 bytes of JSON for each item. */
export const bagOf = (items) => ({
  uses: 0,
  items: range(items).map((i) => ({ id: below(1e6, i), name: phrase(3, i), count: below(99, i), worn: i % 3 === 0 })),
});

/** A tree with a cross edge from every inner node, in the form of `skills/graphs.js`. */
export function graphOf(nodes) {
  const needsOf = (i) => new Set([2 * i + 1, 2 * i + 2, 2 * i + 3 + below(nodes, i)].filter((need) => need < nodes));
  const entries = range(nodes).map((i) => [`n${i}`, [...needsOf(i)].map((need) => `n${need}`)]);
  return Object.fromEntries(entries.reverse());
}
