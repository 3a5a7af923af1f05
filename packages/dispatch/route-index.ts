import type { Tally } from "#telemetry";
import { endsWord } from "./characters.ts";
import type { Entry } from "./entry.ts";
import type { Line } from "./line.ts";
import type { Matcher } from "./matcher.ts";
import { prefixLength, type Routes } from "./routes.ts";
import type { DispatchSettings } from "./settings.ts";
import { EdgeTrie, SubstringTrie, type Visitor } from "./trie.ts";

export interface RoutedEntry<M extends Matcher> extends Entry<M> {
  readonly routes: Routes | undefined;
}

interface Ranked<M extends Matcher> extends RoutedEntry<M> {
  /** Its place in the order of running. */
  readonly rank: number;
}

interface Route<M extends Matcher> {
  readonly entry: Ranked<M>;
  readonly by: "starts" | "equals" | "ends" | "contains";
}

export interface IndexTallies {
  readonly hits: Tally;
  readonly fallbacks: Tally;
}

/** What the tries find for one line. */
class Search<M extends Matcher> implements Visitor<Route<M>> {
  found: Ranked<M>[] | undefined;
  /** The lowest priority among the matchers that the line calls by its opening words. */
  calledPriority: number | undefined;
  readonly #line: Line;
  readonly #prefixLength: number;

  constructor(line: Line, prefixLength: number) {
    this.#line = line;
    this.#prefixLength = prefixLength;
  }

  visit({ entry, by }: Route<M>, length: number): void {
    if (by === "equals" && length < this.#line.text.length) return;
    this.add(entry);
    if ((by === "starts" || by === "equals") && this.#calls(entry, length)) {
      this.calledPriority = Math.min(this.calledPriority ?? Infinity, entry.matcher.priority);
    }
  }

  add(entry: Ranked<M>): void {
    this.found ??= [];
    this.found.push(entry);
  }

  /** `/rollback` passes the routes of `/` and `/roll` on its way, and is an unknown command all the same. */
  #calls({ command }: Entry<M>, length: number): boolean {
    if (command) return command.lengthIn(this.#line) > 0;
    return length > this.#prefixLength && endsWord(this.#line.text, length);
  }
}

/** Narrows the matchers down to those that a line may select, at a cost that does not depend on their number. */
export class RouteIndex<M extends Matcher> {
  readonly #settings: DispatchSettings;
  readonly #tallies: IndexTallies;
  readonly #always: readonly Ranked<M>[];
  readonly #guessed: readonly Ranked<M>[];
  readonly #guessedBlockers: readonly Ranked<M>[];
  readonly #starts: EdgeTrie<Route<M>>;
  readonly #ends: EdgeTrie<Route<M>>;
  readonly #contains: SubstringTrie<Route<M>>;

  /** `entries` are in the order of running. */
  constructor(entries: readonly RoutedEntry<M>[], settings: DispatchSettings, tallies: IndexTallies) {
    const ranked = entries.map(({ matcher, command, match, routes }, rank) => ({
      matcher,
      command,
      match,
      routes,
      rank,
    }));
    const keyed = (by: Route<M>["by"]) =>
      ranked.flatMap((entry) => (entry.routes?.[by] ?? []).map((key) => [key, { entry, by }] as const));
    this.#settings = settings;
    this.#tallies = tallies;
    this.#always = ranked.filter(({ routes }) => !routes);
    this.#guessed = ranked.filter(({ routes }) => routes?.guessed);
    this.#guessedBlockers = this.#guessed.filter(({ matcher }) => matcher.block);
    this.#starts = new EdgeTrie("start", [...keyed("starts"), ...keyed("equals")]);
    this.#ends = new EdgeTrie("end", keyed("ends"));
    this.#contains = new SubstringTrie(keyed("contains"));
  }

  /** In the order of running. */
  candidates(line: Line): readonly Entry<M>[] {
    const { commandPrefixes, matcherDispatchEnabled, routeIndexEnabled, routeIndexStrict } = this.#settings;
    const prefix = prefixLength(line.text, commandPrefixes);
    const search = new Search<M>(line, prefix);
    this.#starts.search(line.text, search);
    this.#ends.search(line.text, search);
    this.#contains.search(line.text, search);

    if (search.calledPriority !== undefined) {
      this.#tallies.hits.add();
      for (const blocker of this.#guessedBlockers) {
        if (blocker.matcher.priority <= search.calledPriority) break;
        search.add(blocker);
      }
    } else if (prefix > 0 && matcherDispatchEnabled && routeIndexEnabled && !routeIndexStrict) {
      this.#tallies.fallbacks.add();
      for (const entry of this.#guessed) search.add(entry);
    }
    return search.found ? merge(search.found, this.#always) : this.#always;
  }
}

/** Both lists as one, in order and with nothing twice. `always` is in order already. */
function merge<M extends Matcher>(found: Ranked<M>[], always: readonly Ranked<M>[]): Ranked<M>[] {
  if (found.length > 1) found.sort((a, b) => a.rank - b.rank);
  const merged: Ranked<M>[] = [];
  let next = 0;
  const takeAlwaysBefore = (rank: number) => {
    for (let entry = always[next]; entry && entry.rank < rank; entry = always[++next]) merged.push(entry);
  };
  for (const entry of found) {
    takeAlwaysBefore(entry.rank);
    if (entry !== merged.at(-1)) merged.push(entry);
  }
  takeAlwaysBefore(Infinity);
  return merged;
}
