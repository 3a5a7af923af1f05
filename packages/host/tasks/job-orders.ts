import { z } from "zod";
import { type AccountId, type ChatId, type Content, isChatId, isPretend, isUserId, toSegments } from "#chat";
import { checked, durationOrZero } from "#checks";
import { BROADCAST, type Job, type Origin } from "#jobs";
import { checkMessage } from "#outbound";
import { checkReach } from "../confinement.ts";
import type { Owner } from "../services.ts";

const MAX_CHATS = 100_000;

const key = z.string().min(1).max(200);
const timing = {
  delay: durationOrZero.optional(),
  at: z.union([z.date().transform(Number), z.number()]).optional(),
  key: key.optional(),
};
const enqueueOptions = z.strictObject(timing);
const broadcastOptions = z.strictObject({
  ...timing,
  every: durationOrZero.optional(),
  account: z.custom<AccountId>(isUserId, 'An account is written like "qq:12345"').optional(),
});
const recipients = z
  .array(z.custom<ChatId>(isChatId, 'A chat is written like "qq:group:678"'), 'Give a list of chats, or "groups"')
  .max(MAX_CHATS);

/** Who asks: where a job replies, and whether it serves the sandbox. */
interface Asker {
  readonly origin: Origin | undefined;
  readonly pretend: boolean;
}

export async function enqueue<T>(owner: Owner, asker: Asker, job: Job<T>, payload: T, given: object) {
  const { name } = demandJob(job);
  const options = checked(enqueueOptions, given, `the job "${name}"`);
  const order = { ...asker, key: options.key && keyIn(asker.pretend, options.key), runAt: runAt(owner, options) };
  await owner.work.stage((unit) => job.enqueue(unit, payload, order));
}

export async function cancel(
  owner: Owner,
  pretend: boolean,
  job: Job<never> | "broadcast",
  given: string,
): Promise<void> {
  const named = keyIn(pretend, checked(key, given, "the key to cancel"));
  const row =
    job === "broadcast" ? ([BROADCAST, broadcastKey(owner, named)] as const) : ([demandJob(job), named] as const);
  await owner.work.stage((unit) => unit.cancel(row[0].queue, row[1]));
}

export async function broadcast(
  owner: Owner,
  asker: Asker,
  to: readonly ChatId[] | "groups",
  content: Content,
  given: object,
): Promise<number> {
  const { every, account, key, ...when } = checked(broadcastOptions, given, "a broadcast");
  const { accounts } = owner.services;
  const groups = () =>
    account
      ? accounts.groupsOf(account)
      : [...accounts.groups().keys()].filter((chat) => isPretend(chat) === asker.pretend);
  const chats = [...new Set(to === "groups" ? groups() : checked(recipients, to, "a broadcast's chats"))];
  checkReach(asker.pretend, [account, ...chats]);
  const segments = owner.hooks.outgoing(owner.name, undefined, toSegments(content));
  if (!segments) {
    owner.record.skipped("send_hook");
    return 0;
  }
  if (chats[0]) checkMessage({ chat: chats[0], segments });
  const order = { ...asker, key: key && broadcastKey(owner, keyIn(asker.pretend, key)), runAt: runAt(owner, when) };
  await owner.work.stage((unit) =>
    BROADCAST.enqueue(unit, { chats, segments: [...segments], account, intervalMs: every }, order),
  );
  return chats.length;
}

/** So that the sandbox neither replaces nor cancels a real job. */
const keyIn = (pretend: boolean, key: string) => (pretend ? `sandbox/${key}` : key);

/** All plugins' broadcasts share one queue. */
const broadcastKey = ({ name }: Owner, key: string) => `${name}/${key}`;

function runAt({ clock }: Owner, { delay, at }: Omit<z.output<typeof enqueueOptions>, "key">): number | undefined {
  if (delay === undefined) return at;
  if (at !== undefined) throw new TypeError("Give a job either `delay` or `at`, not both.");
  return delay === 0 ? undefined : clock.wall() + delay;
}

function demandJob<T>(job: Job<T>): Job<T> {
  if (typeof job?.enqueue === "function") return job;
  throw new TypeError("The first argument must be what plugin.job() returned.");
}
