import { LRUCache } from "lru-cache";
import { type Choice, DurableChooser, DurableRecord, deliveryOf } from "#gate";
import { INBOX_SHARES, type InboxCopy, type Item, type Running } from "#queues";
import { type BusyChats, discards, isDeleted, isDiscardable } from "../busy.ts";
import type { Plan } from "../host.ts";
import type { Hosting } from "../hosting.ts";
import { DurableRuns, type Errand, type Settled } from "./durable-runs.ts";

interface Progress extends Settled {
  readonly choices: readonly Choice[];
  readonly taker?: string | undefined;
}

/** What an update's first try in this process decided. A rerun must not be judged by what that try has changed. */
interface Agenda {
  readonly errands: readonly Errand[];
  readonly discarded: Choice | undefined;
  /** The plugin whose menu takes the message, if any does. */
  readonly taker: string | undefined;
}

const CONSUMING = {
  concurrency: 128,
  prefetch: 16,
  attempts: 3,
  // Short, as the chat waits.
  backoffMs: (failures: number) => failures * 250,
};

/** The middle stage of durable input: inbox → the choice of account → dispatch → lanes → one commit. */
export function startProc(
  hosting: Hosting,
  plan: (event: Choice["event"]) => Plan,
  busy: BusyChats,
  caughtUp: () => Promise<unknown>,
): Running {
  const { services, instruments, sharing, record, menus } = hosting;
  const { clock } = instruments;
  const chooser = new DurableChooser(services, instruments);
  const choiceRecord = new DurableRecord(services.accounts, instruments);
  const agendas = new LRUCache<string, Agenda>({ max: 10_000 });

  function agendaOf(
    choices: readonly Choice[],
    planFor: typeof plan,
    copy: InboxCopy,
    fresh: boolean,
    taker: string | undefined,
  ): Agenda {
    const errands: Errand[] = [];
    let discarded: Choice | undefined;
    const subject = choiceRecord.note(copy, choices, planFor, fresh);
    for (const choice of choices) {
      const { event, part } = choice;
      const delivery = deliveryOf(choice, planFor(event), copy, subject);
      sharing.history.heard(delivery);
      record.passedOver(delivery, delivery.plan);
      let selected = menus
        .decided(delivery.plan.selected, taker)
        .filter(({ matcher }) => (part === "all" ? matcher.part !== "fanout" : matcher.part === part));
      if (fresh && selected.some(discards) && isDiscardable(event) && busy.wasBusy(event.chat, copy.receivedAt)) {
        selected = selected.filter((one) => !discards(one));
        record.discarded(delivery);
        if (!choice.extra && isDeleted(event, selected)) discarded = choice;
      }
      for (const one of selected) errands.push({ name: nameAmong(errands, one.matcher.name), delivery, selected: one });
    }
    return { errands, discarded, taker };
  }

  async function process(item: Item<InboxCopy, Progress>): Promise<void> {
    const { id, payload: copy, progress, unit } = item;
    await caughtUp();
    const planFor = remembering(plan);
    const choices = progress?.choices ?? (await chooser.choose(copy, planFor, unit));
    const earlier = agendas.get(id);
    const decided = earlier ?? progress;
    const offered = choices.find(({ part }) => part === "all" || part === "active")?.event;
    const isOffered = !decided && offered && planFor(offered).selected[0]?.settles;
    const taker = isOffered ? await menus.takerOf(offered, unit) : decided?.taker;
    const agenda = earlier ?? agendaOf(choices, planFor, copy, !progress && item.attempts === 0, taker);
    const { errands, discarded } = agenda;
    const { chat } = copy.event;

    if (!progress && discarded?.event.kind === "message") {
      services.outbox.put(unit, discarded.event.account, { type: "recall", chat, id: discarded.event.id });
    }
    if (errands.length === 0) return;
    agendas.set(id, agenda);
    item.onEnd((finished) => {
      if (finished) agendas.delete(id);
      if (errands.some(({ selected }) => selected.matcher.part !== "passive")) busy.freedAt(chat, clock.wall());
    });
    const save = (settled: Settled) => item.checkpoint({ ...settled, choices, taker });
    const isRerun = earlier !== undefined || progress !== undefined;
    await new DurableRuns(hosting, item, { settled: progress, isRerun }, save).run(errands);
  }

  const shares = INBOX_SHARES.map((share) => services.queues.consume(share, CONSUMING, process));
  return { stop: async () => void (await Promise.all(shares.map((share) => share.stop()))) };
}

/** A plugin may have two matchers of one name. */
function nameAmong(errands: readonly Errand[], name: string): string {
  return errands.some((errand) => errand.name === name) ? nameAmong(errands, `${name}'`) : name;
}

/** Dispatch runs plugins' predicates, so it is asked once about each copy. */
function remembering<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => known.get(key) ?? (known.set(key, compute(key)).get(key) as Value);
}
