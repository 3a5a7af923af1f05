import type { Accounts } from "#accounts";
import { type AccountId, type ChatEvent, isGroup } from "#chat";

/** Whether the fleet itself caused the event in a way that, if answered, could go on for ever. */
export function isFleetsOwn(event: ChatEvent, accounts: Accounts): boolean {
  if (event.kind === "message") return accounts.isFleet(event.user);
  return event.type === "poked" && event.operator !== undefined && accounts.isFleet(event.operator);
}

/** The one account that an event is meant for, if it is not for the fleet at large. */
export function addresseeOf(event: ChatEvent, accounts: Accounts): AccountId | undefined {
  // Only the account that got a request can answer it, with its own flag.
  if (event.kind === "request" || !isGroup(event.chat)) return event.account;
  if (event.kind === "notice") return accounts.isFleet(event.user) ? event.user : undefined;
  if (event.direct) return event.account;
  let silent: AccountId | undefined;
  for (const segment of event.segments) {
    if (segment.type !== "mention" || !accounts.isFleet(segment.user)) continue;
    if (!accounts.silence(segment.user, event.chat)) return segment.user;
    silent ??= segment.user;
  }
  return silent;
}
