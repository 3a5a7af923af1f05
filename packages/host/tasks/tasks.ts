import { z } from "zod";
import { type AccountId, isPretend } from "#chat";
import { checked, duration } from "#checks";
import { type Lane, type LaneName, laneName, type Outcome, type Slot } from "#lanes";
import type { Cancel } from "#time";
import { runPluginCode, servesSandbox } from "../confinement.ts";
import type { Handler, TaskContext } from "../context-api.ts";
import { AccountContext, LaneContext } from "../lane-context.ts";
import type { Owner } from "../services.ts";
import { bounded } from "../sharing/sharing.ts";
import { timesFields, withTimetable } from "../timetable.ts";
import type { Stopwatch } from "../watching/plugin-meter.ts";

const backgroundOptions = z.strictObject({
  every: duration,
  lane: laneName.default("storage"),
  timeout: duration.optional(),
});

const scheduleOptions = backgroundOptions.extend(timesFields).transform(withTimetable);

interface PluginTask {
  readonly lane: Lane;
  readonly optional: boolean;
  readonly person?: string;
  readonly timeoutMs?: number | undefined;
  run(slot: Slot): unknown;
}

export function onPresence(
  owner: Owner,
  event: "online" | "offline",
  handler: Handler<TaskContext & { account: AccountId }>,
): Cancel {
  checked(z.enum(["online", "offline"]), event, "plugin.on");
  const { accounts, coordination } = owner.services;
  const { peers } = coordination;
  return accounts.onChange((change, origin) => {
    if (change.type !== "presence" || change.online !== (event === "online") || isPretend(change.account)) return;
    // Once for the fleet: on the account's own worker or, when that has died, on the first of the others.
    if (origin !== undefined && (peers.isLive(origin) || peers.workers().sort()[0] !== peers.self)) return;
    const { account } = change;
    const run = (slot: Slot) => handler(new AccountContext(owner, slot, "chat", account));
    void submit(owner, `on ${event}`, { lane: "chat", person: account, optional: false, run });
  });
}

export function inBackground(owner: Owner, options: object, work: Handler<TaskContext>): Cancel {
  const { every, lane, timeout } = checked(backgroundOptions, options, "a background task");
  const stopped = new AbortController();
  const run = (slot: Slot) => work(new LaneContext(owner, slot, lane));
  const tick = async () => {
    await owner.services.overload.calm(stopped.signal).catch(() => {});
    if (!stopped.signal.aborted) await submit(owner, "background", { lane, optional: true, timeoutMs: timeout, run });
    if (!stopped.signal.aborted) cancel = owner.clock.after(every, tick);
  };
  let cancel = owner.clock.after(every, tick);
  return () => {
    stopped.abort();
    cancel();
  };
}

/** A task as `Schedules` takes it. */
export function scheduled(owner: Owner, name: string, options: object, work: Handler<TaskContext & { due: number }>) {
  const task = `schedule ${bounded(name, "A task's name")}`;
  const { next, lane, timeout } = checked(scheduleOptions, options, `the task "${name}"`);
  if (typeof work !== "function") throw new TypeError(`The last argument of the task "${name}" must be a function.`);
  const run = (due: number) =>
    submit(owner, task, {
      lane,
      person: task,
      optional: false,
      timeoutMs: timeout,
      run: (slot) => work(Object.assign(new LaneContext(owner, slot, lane), { due })),
    });
  return { name: `${owner.name}: ${task}`, next, run };
}

export function prefetch(owner: Owner, work: Handler<TaskContext>, name: LaneName = "storage"): void {
  const lane = checked(laneName, name, "prefetch: lane");
  const run = (slot: Slot) => work(new LaneContext(owner, slot, lane));
  if (owner.services.overload.active) owner.record.skipped("prefetch_paused");
  else void submit(owner, "prefetch", { lane, optional: true, run }, servesSandbox());
}

/** Runs code that belongs to no chat. For fairness the plugin counts as one. */
function submit(owner: Owner, name: string, task: PluginTask, pretend = false): Promise<void> {
  return new Promise((resolve) => {
    let stopwatch: Stopwatch | undefined;
    const run = (slot: Slot) => {
      const started = owner.meter.start();
      stopwatch = started;
      return runPluginCode(pretend, () => started.run(task.run, slot));
    };
    const end = (outcome: Outcome) => {
      stopwatch?.stop();
      owner.record.ended(owner, name, outcome);
      resolve();
    };
    owner.services.lanes.submit({ chat: owner.name, person: undefined, timeoutMs: undefined, ...task, run, end });
  });
}
