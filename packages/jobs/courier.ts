import type { Accounts } from "#accounts";
import { ActionError, type ActionErrorCode, isPretend, platformOf } from "#chat";
import { reasonOf } from "#errors";
import type { Outgoing, Sending } from "#outbound";
import { GiveUp, type Queues, RetryLater, type Running } from "#queues";
import type { Instruments } from "#telemetry";
import { type Letter, type LetterOutcome, POST } from "./post.ts";
import type { JobSettings } from "./settings.ts";

interface CourierPorts {
  readonly queues: Queues;
  readonly accounts: Accounts;
  readonly outbound: { send(message: Outgoing): Sending };
}

/** Nothing reached QQ, and a later try may. */
const UNSENT: ReadonlySet<ActionErrorCode> = new Set([
  "offline",
  "no_account",
  "not_member",
  "muted",
  "resting",
  "queue_full",
]);
/** Chats at once. Fewer than an account's queue holds by default, so that replies still find room. */
const CONCURRENCY = 64;
const RETRY_MS = { least: 250, most: 15_000 };

/** Takes jobs' messages to the QQ accounts, each chat's in order. One worker at a time does so. */
export function startCourier(settings: JobSettings, ports: CourierPorts, instruments: Instruments): Running {
  const { accounts } = ports;
  const { clock, metrics } = instruments;
  const isDark = () => accounts.onlineOn("qq") === 0;
  let wasDark = isDark();
  /** When the first QQ account came online, and when any last came or went. */
  let dawnAt = clock.wall();
  let changedAt = dawnAt;
  const stopWatching = accounts.onChange(({ type, account }) => {
    if (type !== "presence" || platformOf(account) !== "qq") return;
    changedAt = clock.wall();
    if (wasDark) dawnAt = changedAt;
    wasDark = isDark();
  });

  /** A broadcast waits while the fault may lie with the fleet, and not for a chat that is simply out of reach. */
  function holdsBroadcast({ message, postedAt }: Letter, code: ActionErrorCode): boolean {
    if (wasDark || code === "resting" || code === "queue_full") return true;
    if ([...accounts.members(message.chat)].some((account) => accounts.isResting(account))) return true;
    // Later changes do not lengthen a letter's wait, or one account that keeps dropping would hold it for good.
    const unsettledAt = Math.min(changedAt, Math.max(postedAt, dawnAt));
    return clock.wall() - unsettledAt < settings.broadcastReconnectSec * 1000;
  }

  async function carry(letter: Letter): Promise<LetterOutcome> {
    const { message, kind, postedAt } = letter;
    try {
      return await ports.outbound.send({ ...message, bulk: kind === "bulk" }).delivered;
    } catch (error) {
      const code = error instanceof ActionError ? error.code : "unknown_outcome";
      // The sandbox must hold up no real broadcast, and leave no dead letter.
      if (isPretend(message.chat)) return { failed: code, message: reasonOf(error) };
      const waitedMs = clock.wall() - postedAt;
      const mayWait = UNSENT.has(code) && waitedMs < settings.jobSendWaitSec * 1000;
      if (mayWait && (kind === "message" || (kind === "bulk" && holdsBroadcast(letter, code)))) {
        throw new RetryLater(Math.min(Math.max(waitedMs / 4, RETRY_MS.least), RETRY_MS.most));
      }
      if (kind === "message") throw new GiveUp(error);
      if (kind === "progress") metrics.dropped("job_progress_unsent").add();
      return { failed: code, message: reasonOf(error) };
    }
  }

  const options = { concurrency: CONCURRENCY, preferred: () => !wasDark };
  const running = ports.queues.consume<Letter>(POST, options, ({ payload }) => carry(payload));
  return { stop: () => running.stop().finally(stopWatching) };
}
