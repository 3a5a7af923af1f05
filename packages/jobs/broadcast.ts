import { z } from "zod";
import { type AccountId, ActionError, type ChatId, isGroup, platformOf, type Segment } from "#chat";
import type { From } from "#outbound";
import { pause } from "#time";
import type { Attempt, Workshop } from "./attempt.ts";
import { Job } from "./job.ts";
import type { Posted } from "./post.ts";
import type { JobDefinition } from "./supervise.ts";

interface Broadcast {
  /** Each once. */
  readonly chats: readonly ChatId[];
  readonly segments: readonly Segment[];
  readonly account: AccountId | undefined;
  readonly intervalMs: number | undefined;
}

/** Where it stands. The chat at `sent + skipped + unconfirmed` is next, or on its way if `posted` is set. */
interface Count {
  sent: number;
  skipped: number;
  unconfirmed: number;
  /** The first of those that were skipped. */
  named: ChatId[];
  posted?: Posted | undefined;
}

const MAX_NAMED = 10;

/** Its payload is checked where it is made. The name has no dot, so no plugin's job can have it. */
export const BROADCAST = new Job<Broadcast>("broadcast", z.unknown());

export function broadcasting(workshop: Workshop): JobDefinition {
  return {
    job: BROADCAST,
    // Two at once would double the pace.
    concurrency: 1,
    retries: 10,
    retryDelayMs: 1000,
    isWorthRetrying: () => true,
    timeoutMs: Infinity,
    prepare: (attempt, payload) => () => broadcast(attempt, payload as Broadcast, workshop),
  };
}

/** Each message commits with the count that includes it, so a restart neither misses a chat nor queues one twice. */
async function broadcast(attempt: Attempt, order: Broadcast, { settings, clock, log, metrics }: Workshop) {
  const { chats, segments, intervalMs = settings.broadcastIntervalMs } = order;
  const total = chats.length;
  const count: Count = { sent: 0, skipped: 0, unconfirmed: 0, named: [], ...(attempt.saved as Count | undefined) };

  for (let done = count.sent + count.skipped + count.unconfirmed; done < total; done++) {
    const chat = chats[done] as ChatId;
    attempt.signal.throwIfAborted();
    attempt.report(attempt.say("oxherd-broadcast-progress", { done, total }));
    try {
      if (!count.posted) {
        count.posted = attempt.send({ chat, segments, from: senderFor(chat, order, attempt) }, "bulk");
        await attempt.checkpoint(count);
      }
      await attempt.outcomeOf(count.posted);
      count.sent++;
    } catch (error) {
      if (!(error instanceof ActionError)) throw error;
      log.info({ chat, code: error.code, reason: error.message }, "A broadcast may not have reached a chat");
      if (error.code === "unknown_outcome") count.unconfirmed++;
      else {
        metrics.dropped("broadcast_chat_skipped").add();
        if (count.skipped++ < MAX_NAMED) count.named.push(chat);
      }
    }
    count.posted = undefined;
    if (done + 1 === total || intervalMs === 0) continue;
    // The outcome is kept for minutes only, which a stop may outlast.
    await attempt.checkpoint(count);
    await pause(clock, intervalMs, attempt.signal);
  }

  const { sent, skipped, unconfirmed, named } = count;
  log.info({ total, sent, skipped, unconfirmed }, "A broadcast has ended");
  const lines = [attempt.say("oxherd-broadcast-done", { sent, total })];
  const list = [...named, ...(skipped > named.length ? ["…"] : [])].join(", ");
  if (skipped > 0) lines.push(attempt.say("oxherd-broadcast-skipped", { count: skipped, chats: list }));
  if (unconfirmed > 0) lines.push(attempt.say("oxherd-broadcast-unconfirmed", { count: unconfirmed }));
  await attempt.conclude(lines.join("\n"));
}

/** The fleet cannot tell which of its accounts a person knows, so the one that was asked is taken. */
function senderFor(chat: ChatId, { account }: Broadcast, { origin }: Attempt): From {
  const named = account ?? (isGroup(chat) ? undefined : origin?.account);
  return named && (account || platformOf(named) === platformOf(chat)) ? { named } : { candidates: undefined };
}
