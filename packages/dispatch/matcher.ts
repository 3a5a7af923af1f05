import type { Message, Notice, Request } from "#chat";
import type { ArgumentSchemas } from "./argument-schemas.ts";

export interface CommandRule {
  readonly kind: "command";
  /** A subcommand's has several words. */
  readonly name: string;
  readonly aliases?: readonly string[];
  readonly args?: ArgumentSchemas;
  readonly options?: ArgumentSchemas;
}

export interface PredicateRule {
  readonly kind: "predicate";
  readonly test: (message: Message) => boolean;
  /** With either of these, `test` is asked only about a text that starts with a prefix or is an exact text. */
  readonly prefixes?: readonly string[];
  readonly exact?: readonly string[];
}

export type Rule =
  | CommandRule
  | { readonly kind: "exact"; readonly texts: readonly string[] }
  | { readonly kind: "prefix"; readonly texts: readonly string[] }
  | { readonly kind: "suffix"; readonly texts: readonly string[] }
  | { readonly kind: "keyword"; readonly texts: readonly string[] }
  | { readonly kind: "regex"; readonly pattern: RegExp }
  | { readonly kind: "addressed" }
  | PredicateRule
  | { readonly kind: "passive" }
  /** For these two, no types means all. */
  | { readonly kind: "notice"; readonly types: readonly Notice["type"][] }
  | { readonly kind: "request"; readonly types: readonly Request["type"][] };

export interface Matcher {
  readonly rule: Rule;
  /** Higher goes first; equals go in order of registration. */
  readonly priority: number;
  /** Once selected, it stops matchers of lower priority, passives apart. */
  readonly block: boolean;
  /** Usage lines and fanout texts, by which a predicate that declares no texts can still be indexed. */
  readonly hints: readonly string[];
  /** What the log calls it. */
  readonly name?: string;
}

export interface Selected<M extends Matcher = Matcher> {
  readonly matcher: M;
  /** The text after the command, prefix or address, or before the suffix, without the spaces around it. */
  readonly rest: string;
  readonly keyword?: string;
  readonly match?: RegExpExecArray;
  /** For a command: its message, and the offset in that message's text at which the name ends. */
  readonly call?: { readonly message: Message; readonly nameEnd: number };
}
