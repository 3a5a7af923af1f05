import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { FleetDecision, History } from "#admin";
import { AdminClient, type AdminOptions } from "./admin-client.ts";
import { chatOption, userOption } from "./chat-option.ts";
import { describeFailure } from "./failure.ts";
import { inline, json } from "./terminal.ts";
import { describeDecision } from "./trace-words.ts";

const POLL_MS = 500;
const MOST = 500;

interface TraceOptions extends AdminOptions {
  readonly chat?: string;
  readonly user?: string;
  readonly history?: string | true;
  readonly chatter: boolean;
  readonly json?: boolean;
}

export async function trace(options: TraceOptions): Promise<void> {
  const [chat, user] = [chatOption(options.chat), userOption(options.user)];
  const limit = options.history === undefined ? MOST : options.history === true ? 20 : Number(options.history);
  if (!Number.isInteger(limit) || limit < 1 || limit > MOST) throw new Error(`--history must be from 1 to ${MOST}.`);
  const query = new URLSearchParams({
    ...(chat && { chat }),
    ...(user && { user }),
    chatter: `${options.chatter}`,
    limit: `${limit}`,
  });
  const print = (decision: FleetDecision) =>
    console.log(options.json ? json(decision) : `${describeDecision(decision)}\n`);
  const admin = await AdminClient.open(options);
  if (options.history === undefined) return follow(() => admin.read(`trace?${query}`), print, chat ?? "every chat");

  const history = await admin.read<History>(`history?${query}`);
  for (const decision of history.decisions) print(decision);
  if (history.decisions.length === 0)
    console.error("Nothing is on record: no account has heard such a message lately.");
  if (history.unanswered.length > 0) console.error(gapIn(history));
}

const gapIn = ({ unanswered }: History) => inline(`No answer from ${unanswered.join(", ")}, whose part is missing.`);

/** Prints each decision once it has stood still for a poll, and again if more becomes of it. */
async function follow(read: () => Promise<History>, print: (decision: FleetDecision) => void, what: string) {
  const sizeOf = ({ steps }: FleetDecision) => steps.length;
  const seen = new LRUCache<string, { size: number; printed: boolean }>({ max: 20 * MOST });
  for (const decision of (await read()).decisions) seen.set(decision.id, { size: sizeOf(decision), printed: true });
  console.error(`Following ${what}. Ctrl+C stops.`);

  for (let said = ""; ; ) {
    await sleep(POLL_MS);
    let trouble = "";
    try {
      const history = await read();
      const isFull = history.decisions.length === MOST;
      if (history.unanswered.length > 0) trouble = gapIn(history);
      else if (isFull) trouble = "There is too much to show it all. Narrow it with --chat, --user or --no-chatter.";
      for (const decision of history.decisions) {
        const before = seen.get(decision.id);
        const isUnchanged = before?.size === sizeOf(decision);
        // When it is full, the decision may not be in the next answer.
        const isDue = isUnchanged ? !before.printed : isFull;
        if (isDue) print(decision);
        seen.set(decision.id, { size: sizeOf(decision), printed: isUnchanged || isDue });
      }
    } catch (error) {
      trouble = inline(describeFailure(error));
    }
    if (trouble && trouble !== said) console.error(trouble);
    said = trouble;
  }
}
