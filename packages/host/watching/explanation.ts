import type { AccountId, ChatId, UserId } from "#chat";
import type { Lane } from "#lanes";

/** A message that nobody sent. */
export interface Supposed {
  readonly text: string;
  /** Unset: a group that no account is in. */
  readonly chat?: ChatId | undefined;
  readonly user?: UserId | undefined;
  /** Whether it opens by mentioning the bot. */
  readonly mention?: boolean | undefined;
}

export interface MatcherExplanation {
  readonly plugin: string;
  readonly matcher: string;
  readonly lane: Lane;
  readonly priority: number;
  readonly outcome:
    | "runs"
    // It is selected, and its handler does not run.
    | "bad_arguments"
    | "cooldown"
    | "not_permitted"
    | "no_admin_account"
    // Its rule fits, and it is not selected.
    | "blocked"
    | "sender_blocked"
    | "plugin_off"
    | "activity_closed"
    | "longer_command"
    | "not_indexed"
    // Its rule does not fit.
    | "predicate_failed"
    | "near_miss"
    | "no_match";
  /** A sentence in English. */
  readonly why: string;
}

export interface Explanation {
  /** For a group that is given: each of the fleet's accounts there, and what keeps it from speaking. */
  readonly accounts: readonly { account: AccountId; responder: boolean; silence: string | null }[];
  /** Every matcher of messages, by outcome in the order above, then in the order of running. */
  readonly matchers: readonly MatcherExplanation[];
}
