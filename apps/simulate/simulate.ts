import { setTimeout as sleep, setImmediate as turn } from "node:timers/promises";
import type { Project } from "#config";
import type { Instruments, Metrics } from "#telemetry";
import { endsWithin } from "#time";
import { type Offline, wireOffline } from "#worker";
import { Crowd } from "./crowd.ts";

const FIRST_RATE = 25;
const HIGHEST_RATE = FIRST_RATE * 2 ** 11;
/** A rate is held while no message waits longer to be heard, and no more work than this is left at the end. */
const BEHIND_MS = 500;
const DRAIN_MS = 5000;
/** Messages between two turns of the event loop, as from one read of a socket. */
const BURST = 50;
const REFINEMENTS = 2;

export interface SimulationOptions {
  readonly accounts: number;
  readonly groups: number;
  /** Of each round. */
  readonly seconds: number;
  /** One round at this rate, and no search. */
  readonly rate?: number | undefined;
  /** By default, each command that needs no argument. */
  readonly say?: readonly string[] | undefined;
}

export interface Round {
  /** Messages a second. */
  readonly rate: number;
  readonly messages: number;
  readonly replies: number;
  readonly behindMs: number;
  readonly shed: number;
  readonly held: boolean;
}

export interface PluginCost {
  readonly plugin: string;
  readonly runs: number;
  readonly busyMs: number;
  readonly elapsedMs: number;
  readonly failures: number;
  readonly shed: number;
}

export interface Simulation {
  readonly commands: readonly string[];
  readonly rounds: readonly Round[];
  /** The highest rate that was held, or 0. */
  readonly heldRate: number;
  /** The costliest first. */
  readonly plugins: readonly PluginCost[];
}

/** Drives a pretend fleet at the plugins, faster and faster, on a scratch database. An abort ends it early. */
export async function simulate(
  { settings, plugins }: Pick<Project, "settings" | "plugins">,
  options: SimulationOptions,
  { onRound, signal }: { onRound(round: Round): void; signal: AbortSignal },
  instruments: Instruments,
): Promise<Simulation> {
  const { clock, metrics } = instruments;
  let replies = 0;
  const onAction = (_: unknown, { type }: { type: string }) => {
    if (type === "send") replies++;
  };
  // Pacing would be measured, and not the plugins.
  const project = { settings: { ...settings, sendQueueMinIntervalMs: 0 }, plugins };
  const offline = wireOffline(project, instruments, { platform: "qq", onAction });
  const costs = () => plugins.map(({ name }) => costOf(name, metrics));
  const shedSoFar = () => costs().reduce((sum, { shed }) => sum + shed, 0);

  async function round(crowd: Crowd, rate: number): Promise<Round> {
    const before = { replies, shed: shedSoFar() };
    const total = Math.ceil(rate * options.seconds);
    const startedAt = clock.now();
    const lateMs = (message: number) => clock.now() - startedAt - (message / rate) * 1000;
    let [messages, behindMs] = [0, 0];
    while (messages < total && behindMs <= BEHIND_MS && !signal.aborted) {
      behindMs = Math.max(behindMs, lateMs(messages));
      const burstEnd = Math.min(total, messages + BURST);
      for (; messages < burstEnd && lateMs(messages) >= 0; messages++) crowd.speak();
      await (lateMs(messages) >= 0 ? turn() : sleep(1));
    }
    // A handler that waits on something slow is no backlog. One that has yet to start is.
    const endedAt = clock.now();
    while ((await metrics.total("lane_waiting")) > 0 && clock.now() - endedAt < DRAIN_MS) await sleep(5);
    behindMs = Math.round(Math.max(behindMs, lateMs(messages)));
    await endsWithin(clock, DRAIN_MS, offline.idle());
    const shed = shedSoFar() - before.shed;
    const held = messages === total && behindMs <= BEHIND_MS && shed === 0;
    return { rate, messages, replies: replies - before.replies, behindMs, shed, held };
  }

  try {
    await offline.start();
    // Opened now, so that no round pays for it and reads cost what they would.
    await offline.storage.sql.query({ text: "select 1" });
    const commands = options.say ?? commandsOf(offline);
    const crowd = new Crowd(offline.sandbox, options, commands);
    const rounds: Round[] = [];
    for (let rate = options.rate ?? nextRate(rounds); rate; rate = options.rate ? undefined : nextRate(rounds)) {
      const result = await round(crowd, rate);
      if (signal.aborted) break;
      rounds.push(result);
      onRound(result);
    }
    return { commands, rounds, heldRate: heldRateOf(rounds), plugins: costs().sort((a, b) => b.busyMs - a.busyMs) };
  } finally {
    await offline.stop();
  }
}

const heldRateOf = (rounds: readonly Round[]) => Math.max(0, ...rounds.map(({ held, rate }) => (held ? rate : 0)));

/** Doubles until a rate is not held, and then halves the gap. */
export function nextRate(rounds: readonly Round[]): number | undefined {
  const held = heldRateOf(rounds);
  const firstMiss = rounds.findIndex((round) => !round.held);
  if (firstMiss < 0) return held < HIGHEST_RATE ? held * 2 || FIRST_RATE : undefined;
  const missed = Math.min(...rounds.filter((round) => !round.held).map(({ rate }) => rate));
  return rounds.length - firstMiss > REFINEMENTS ? undefined : Math.round((held + missed) / 2);
}

function commandsOf({ host }: Offline): string[] {
  const bare = host.help().filter(({ names, usage }) => names.length > 0 && !usage.includes("<"));
  return bare.map(({ usage }) => usage.replace(/\s*\[.*/, ""));
}

function costOf(plugin: string, metrics: Metrics): PluginCost {
  // Its counters are made by its first run.
  const count = (name: string) =>
    metrics.registry.getSingleMetric(`oxherd_${name}`) ? metrics.count(name, plugin) : 0;
  return {
    plugin,
    runs: count("plugin_runs_total"),
    busyMs: Math.round(count("plugin_busy_seconds_total") * 1000),
    elapsedMs: Math.round(count("plugin_elapsed_seconds_total") * 1000),
    failures: count("handler_failures_total"),
    shed: count("plugin_drops_total"),
  };
}
