import type { ChatEvent } from "#chat";
import type { Instruments } from "#telemetry";

const MAX_HELD = 100_000;

/** Holds events back while plugins are exchanged, so that none meets a gap where its handler should be. */
export function intermission(pass: (copy: ChatEvent, receivedAt: number) => void, { clock, metrics }: Instruments) {
  let held: ChatEvent[] | undefined;
  let over: Promise<unknown> | undefined;
  return {
    hear(copy: ChatEvent, receivedAt: number): void {
      if (!held) pass(copy, receivedAt);
      else if (held.length < MAX_HELD) held.push(copy);
      else metrics.dropped("reload_backlog_full").add();
    },

    /** For durable input, which waits in its inbox instead. */
    over: () => over,

    /** One at a time. */
    during(work: () => Promise<void>): Promise<void> {
      const copies: ChatEvent[] = [];
      held = copies;
      const done = work().finally(() => {
        held = undefined;
        for (const copy of copies) pass(copy, clock.now());
      });
      over = done.catch(() => {});
      return done;
    },
  };
}
