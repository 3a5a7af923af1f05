import { z } from "zod";
import { type ChatEvent, withoutTopic } from "#chat";
import { RUNTIME } from "#menus";
import type { Storage } from "#storage";
import { type Instruments, throttle } from "#telemetry";
import { type Times, timesFields, withTimetable } from "../timetable.ts";
import type { UnitOfWork } from "../work.ts";

const ROWS = { plugin: RUNTIME, name: "quota ", scope: "" };
const PRUNE_EVERY_MS = 3_600_000;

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

/** The uses of matchers. They are state, so they outlast a restart, and on durable input count only with the commit. */
export class Quotas {
  readonly #storage: Pick<Storage, "state">;
  readonly #instruments: Instruments;
  readonly #mayPrune: (key: string) => boolean;

  constructor(storage: Pick<Storage, "state">, instruments: Instruments) {
    this.#storage = storage;
    this.#instruments = instruments;
    this.#mayPrune = throttle(instruments.clock, PRUNE_EVERY_MS);
  }

  async use({ times, next }: Quota, matcher: string, scope: string, work: UnitOfWork): Promise<Verdict> {
    const { clock, log } = this.#instruments;
    const now = clock.wall();
    let verdict: Verdict = "allowed";
    await work.update({ ...ROWS, name: ROWS.name + matcher, scope }, (stored) => {
      const last = stored as Used | undefined;
      // JSON has no Infinity.
      const used: Used = last && now < last.until ? last : { count: 0, until: Math.min(next(now), Number.MAX_VALUE) };
      verdict = used.count < times ? "allowed" : used.told ? "refused_again" : "refused";
      return verdict === "allowed" ? { count: used.count + 1, until: used.until } : { ...used, told: true };
    });
    // Only a use makes rows, so an idle database is left asleep.
    if (this.#mayPrune(ROWS.name)) {
      this.#storage.state.prune(ROWS, now).catch((err) => log.debug({ err }, "Pruning the quotas was put off"));
    }
    return verdict;
  }
}
