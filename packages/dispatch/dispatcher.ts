import type { ChatEvent, Message, Notice, Request } from "#chat";
import type { Instruments, Tally } from "#telemetry";
import type { Cancel } from "#time";
import { checkMatcher } from "./check.ts";
import { type Entry, entryOf } from "./entry.ts";
import { lineOf, nicknameLength } from "./line.ts";
import type { Matcher, Selected } from "./matcher.ts";
import { type IndexTallies, type RoutedEntry, RouteIndex } from "./route-index.ts";
import { routesOf } from "./routes.ts";
import { type DispatchSettings, prefixesOf } from "./settings.ts";

type Eligible<M> = (matcher: M, event: ChatEvent) => boolean;

/** Told of a matcher that the event fits and does not select. Without a blocker, it was not eligible. */
type PassedOver<M> = (matcher: M, blocker: M | undefined) => void;

interface Tables<M extends Matcher> {
  readonly message: RouteIndex<M>;
  readonly notice: readonly Entry<M>[];
  readonly request: readonly Entry<M>[];
}

/** Decides which matchers an event selects. It runs no handler. */
export class Dispatcher<M extends Matcher> {
  readonly #settings: DispatchSettings;
  readonly #instruments: Instruments;
  readonly #considered: Tally;
  readonly #selected: Tally;
  readonly #indexTallies: IndexTallies;
  readonly #entries = new Set<RoutedEntry<M>>();
  /** Built at the first event after a change, so that loading many matchers builds it once. */
  #tables: Tables<M> | undefined;

  constructor(settings: DispatchSettings, instruments: Instruments) {
    const { metrics } = instruments;
    this.#settings = settings;
    this.#instruments = instruments;
    this.#considered = metrics.counter("matchers_considered_total", "Matchers that the index left to be tried");
    this.#selected = metrics.counter("matchers_selected_total", "Matchers that events selected");
    this.#indexTallies = {
      hits: metrics.counter("route_index_hits_total", "Messages that open with a known command, prefix or exact text"),
      fallbacks: metrics.counter("route_index_fallbacks_total", "Unknown commands that were offered to predicates"),
    };
  }

  /** Throws if the matcher's rule is unusable. */
  add(matcher: M): Cancel {
    checkMatcher(matcher);
    this.#warnOfNickname(matcher);
    const unrouted = entryOf(matcher, prefixesOf(this.#settings), this.#instruments);
    const entry = { ...unrouted, routes: routesOf(unrouted, this.#settings) };
    this.#entries.add(entry);
    this.#tables = undefined;
    return () => {
      if (this.#entries.delete(entry)) this.#tables = undefined;
    };
  }

  /** The matchers to run, in order. One that is not `eligible` neither runs nor blocks. */
  select(event: ChatEvent, eligible?: Eligible<M>, passedOver?: PassedOver<M>): readonly Selected<M>[] {
    this.#tables ??= this.#build();
    if (event.kind === "message") return this.#selectForMessage(this.#tables.message, event, eligible, passedOver);
    const candidates = this.#tables[event.kind];
    return this.#walk(candidates, event, eligible, passedOver, ({ matcher }) =>
      listensTo(matcher, event) ? { matcher, rest: "" } : undefined,
    );
  }

  #selectForMessage(
    index: RouteIndex<M>,
    message: Message,
    eligible: Eligible<M> | undefined,
    passedOver: PassedOver<M> | undefined,
  ): Selected<M>[] {
    const line = lineOf(message, this.#settings.nicknames);
    let candidates = index.candidates(line);
    // A press says nothing in the chat, so there is nothing to overhear.
    if (message.pressed !== undefined) candidates = candidates.filter(({ matcher }) => matcher.rule.kind !== "passive");
    let nameLength = 0;
    for (const { command } of candidates) if (command) nameLength = Math.max(nameLength, command.lengthIn(line));
    return this.#walk(candidates, message, eligible, passedOver, (entry) => entry.match(line, nameLength));
  }

  #walk(
    candidates: readonly Entry<M>[],
    event: ChatEvent,
    eligible: Eligible<M> | undefined,
    passedOver: PassedOver<M> | undefined,
    match: (entry: Entry<M>) => Selected<M> | undefined,
  ): Selected<M>[] {
    const selection: Selected<M>[] = [];
    let blocker: M | undefined;
    for (const entry of candidates) {
      const { matcher } = entry;
      const { kind } = matcher.rule;
      const blockedBy = blocker && matcher.priority < blocker.priority && kind !== "passive" ? blocker : undefined;
      if (blockedBy || (eligible && !eligible(matcher, event))) {
        // A predicate is a plugin's code, which must not run here.
        if (passedOver && kind !== "predicate" && kind !== "passive" && match(entry)) passedOver(matcher, blockedBy);
        continue;
      }
      const selected = match(entry);
      if (!selected) continue;
      selection.push(selected);
      if (matcher.block) blocker = matcher;
    }
    this.#considered.add(candidates.length);
    this.#selected.add(selection.length);
    return selection;
  }

  #build(): Tables<M> {
    const entries = [...this.#entries].sort((a, b) => b.matcher.priority - a.matcher.priority);
    const listeningFor = (kind: ChatEvent["kind"]) => entries.filter(({ matcher }) => eventKindOf(matcher) === kind);
    return {
      message: new RouteIndex(listeningFor("message"), this.#settings, this.#indexTallies),
      notice: listeningFor("notice"),
      request: listeningFor("request"),
    };
  }

  /** Not an error, as the plugin's author cannot know the operator's nicknames. */
  #warnOfNickname(matcher: M): void {
    const text = openingsOf(matcher, this.#settings).find((text) => nicknameLength(text, this.#settings.nicknames) > 0);
    if (text === undefined) return;
    this.#instruments.log.warn(
      { matcher: matcher.name, text },
      "A rule's text starts with a nickname, which is taken off before rules are tried. Leave it out of the text.",
    );
  }
}

const eventKindOf = ({ rule: { kind } }: Matcher) => (kind === "notice" || kind === "request" ? kind : "message");

function listensTo({ rule }: Matcher, event: Notice | Request): boolean {
  return "types" in rule && (rule.types.length === 0 || rule.types.some((type) => type === event.type));
}

function openingsOf({ rule }: Matcher, settings: DispatchSettings): readonly string[] {
  if (rule.kind === "exact" || rule.kind === "prefix") return rule.texts;
  if (rule.kind === "predicate") return [...(rule.exact ?? []), ...(rule.prefixes ?? [])];
  return rule.kind === "command" && prefixesOf(settings).includes("") ? [rule.name, ...(rule.aliases ?? [])] : [];
}
