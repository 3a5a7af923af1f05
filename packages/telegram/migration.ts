import type { AccountId, ChatId, Notice } from "#chat";
import { type InboxCopy, inboxOf } from "#queues";
import { endsWithin } from "#time";
import type { Context } from "./context.ts";
import type { Fact } from "./facts.ts";

const DRAIN_MS = 30_000;

// A scope is ids with spaces between them. What the new group has stored already stays.
const MOVE_STATE = `
  update oxherd.state s set scope = trim(replace(' ' || scope || ' ', $1, $2)), version = default
  where strpos(' ' || scope || ' ', $1) > 0 and not exists (
    select from oxherd.state taken
    where (taken.plugin, taken.name, taken.scope) = (s.plugin, s.name, trim(replace(' ' || s.scope || ' ', $1, $2))))`;

interface Move {
  readonly from: ChatId;
  readonly to: ChatId;
}

/** From now on, sends to the group go to the supergroup that it has become. Its bots go along. */
export async function redirect({ from, to }: Move, { facts, accounts }: Context): Promise<void> {
  if (facts.current(from) === to) return;
  const carried = [...accounts.members(from)]
    .filter((account) => !accounts.members(to).has(account))
    .map((account): Fact => {
      return {
        type: "in",
        account,
        chat: to,
        role: accounts.isAdmin(account, from) ? "admin" : "member",
        mutedUntil: 0,
      };
    });
  await facts.record([...carried, { type: "moved", from, to }]);
}

/**
 * Moves the group's state, once its updates that are still in the inbox have had their effect on it: a notice is put
 * behind them and waited for. Doing it again is harmless.
 */
export async function moveState({ from, to }: Move, account: AccountId, signal: AbortSignal, context: Context) {
  const { queues, sql, clock } = context;
  const receivedAt = clock.wall();
  const copy = { account, chat: from, user: account, time: Math.floor(receivedAt / 1000), raw: { to } };
  const event: Notice = { kind: "notice", type: "other", name: "migrated", operator: undefined, ...copy };
  const unit = queues.unit();
  const notice: InboxCopy = { event, receivedAt, identity: `${from}/migrated` };
  const ticket = unit.request(inboxOf(from), notice, { line: from });
  await queues.commit(unit);
  await endsWithin(clock, DRAIN_MS, queues.resultOf(ticket, signal));
  signal.throwIfAborted();
  // First, as a rule names its chat in its value too, and the query would move only its key.
  await context.moveRules?.(from, to);
  await sql.query({ text: MOVE_STATE, values: [` ${from} `, ` ${to} `] });
}
