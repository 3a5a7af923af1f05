import { z } from "zod";
import { type ChatEvent, withoutTopic } from "#chat";
import type { StateKey } from "#storage";
import { type Times, timesFields, withTimetable } from "./timetable.ts";
import type { UnitOfWork } from "./work.ts";

export const per = z.enum(["member", "person", "chat"]).default("member");

/** Whose uses count together: one person's in one chat, one person's anywhere, or everybody's in one chat. */
export type Per = z.output<typeof per>;

/** So many uses between one of its times and the next. */
export type QuotaOptions = Times & { readonly times: number; readonly per?: Per };

export const quota = z.strictObject({ times: z.int().min(1), per, ...timesFields }).transform(withTimetable);

export type Quota = z.output<typeof quota>;

type Verdict = "allowed" | "refused" | "refused_again";

interface Used {
  readonly count: number;
  readonly until: number;
  /** Somebody has been told that it is used up. */
  readonly told?: true;
}

/** Each account's share of a fanout is counted apart, or one message would use up several. */
export function whoseUse(
  per: Per,
  part: string,
  { chat, user, account }: Pick<ChatEvent, "chat" | "user" | "account">,
): string {
  return `${per === "person" ? "" : withoutTopic(chat)}/${per === "chat" ? "" : user}/${part === "fanout" ? account : ""}`;
}

/** Counts a use. It is state, so it outlasts a restart, and on durable input it counts only if the handler commits. */
export async function useQuota({ times, next }: Quota, key: StateKey, work: UnitOfWork, now: number): Promise<Verdict> {
  let verdict: Verdict = "allowed";
  await work.update(key, (stored) => {
    const last = stored as Used | undefined;
    // JSON has no Infinity.
    const used: Used = last && now < last.until ? last : { count: 0, until: Math.min(next(now), Number.MAX_VALUE) };
    verdict = used.count < times ? "allowed" : used.told ? "refused_again" : "refused";
    return verdict === "allowed" ? { count: used.count + 1, until: used.until } : { ...used, told: true };
  });
  return verdict;
}
