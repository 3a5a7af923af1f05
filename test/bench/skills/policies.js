import { createHash } from "node:crypto";
import pino from "pino";
import { resolveSettings } from "#config";
import { Lanes, Overload } from "#lanes";
import { Skills } from "#skills";
import { Metrics } from "#telemetry";
import { ManualClock, systemClock } from "#time";
import { quantile } from "../figures.js";
import { EIGHT, publish, THREE } from "./graphs.js";

const SLOTS = 16;
const CHATS = 200;
const POLICIES = ["fifo", "round-robin", "priority"];
/** They arrive equally often. Each skill sleeps for `ms`, give or take half. */
const CLASSES = {
  heavy: { graph: THREE, ms: 10, weight: 10 },
  light: { graph: EIGHT, ms: 20, weight: 1 },
};

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

const sleep = (clock, ms) => new Promise((resolve) => clock.after(ms, resolve));

function randomFrom(seed) {
  let drawn = 0;
  return () => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Poisson arrivals, spread over as long as it takes for their work to be `load` of what the slots can do. */
function arrivalsFor({ mixSeconds: seconds, load, seed }) {
  const random = randomFrom(seed);
  const arrivals = [];
  let span = 0;
  for (let workMs = 0; workMs < load * SLOTS * seconds * 1000; ) {
    const kind = random() < 0.5 ? "heavy" : "light";
    const { graph, ms } = CLASSES[kind];
    const times = Object.fromEntries(Object.keys(graph).map((node) => [node, Math.round(ms * (0.5 + random()))]));
    for (const time of Object.values(times)) workMs += time;
    const gap = -Math.log(1 - random());
    span += gap;
    arrivals.push({ gap, kind, times, chat: `chat ${Math.floor(random() * CHATS)}` });
  }
  return arrivals.map((arrival) => ({ ...arrival, gap: (arrival.gap / span) * seconds * 1000 }));
}

function engineFor(policy, chats, clock) {
  const settings = resolveSettings({ skillPolicy: policy, laneRemote: SLOTS }, {});
  const instruments = { clock, log: pino({ enabled: false }), metrics: new Metrics() };
  const lanes = new Lanes(settings, new Overload(settings, instruments), instruments);
  const skills = new Skills(settings, { lanes }, instruments);
  const engine = { policy, chats, busyMs: 0, askedMs: 0, ends: [] };
  const targetOf = (kind, { graph, weight }) =>
    publish(skills.publisher(), kind, graph, (node) => ({
      weight,
      async run({ input }) {
        const before = clock.now();
        await sleep(clock, input[node]);
        engine.busyMs += clock.now() - before;
        engine.askedMs += input[node];
      },
    }));
  const targets = Object.fromEntries(Object.entries(CLASSES).map(([kind, shape]) => [kind, targetOf(kind, shape)]));
  engine.run = async ({ kind, times, chat }, dueAt) => {
    const running = skills.run(targets[kind], times, undefined, { chat: chats === 1 ? "the chat" : chat });
    const [{ status }] = await Promise.allSettled([running]);
    const at = clock.now();
    // From when it should have arrived, so that a late generator hides nothing.
    engine.ends.push({ kind, ok: status === "fulfilled", at, ms: at - dueAt });
  };
  return engine;
}

/** In simulated time the figures depend on the seed alone, and leave out the engine's own CPU time. */
export async function comparePolicies(options) {
  if (!options.simulated) return measure(options, systemClock);
  const clock = new ManualClock();
  let isOver = false;
  const rows = measure(options, clock).finally(() => (isOver = true));
  while (!isOver) await clock.advance(1000);
  return rows;
}

/** Every policy gets the same arrivals at the same time, in an engine of its own, so a busy machine slows all alike. */
async function measure(options, clock) {
  const arrivals = arrivalsFor(options);
  const engines = [1, CHATS].flatMap((chats) => POLICIES.map((policy) => engineFor(policy, chats, clock)));
  const startedAt = clock.now();
  const runs = [];
  let plannedAt = startedAt;
  let dueAt = startedAt;
  for (const arrival of arrivals) {
    // Timers fire late, and a late skill holds its slot. Arrivals make room for that time, whatever the queues do.
    const [{ busyMs, askedMs }] = engines;
    plannedAt += arrival.gap;
    dueAt = plannedAt + (busyMs - askedMs) / (SLOTS * options.load);
    while (dueAt - clock.now() > 1e-6) await sleep(clock, dueAt - clock.now());
    for (const engine of engines) runs.push(engine.run(arrival, dueAt));
  }
  await Promise.all(runs);

  return engines.flatMap(({ policy, chats, busyMs, ends }) =>
    [...Object.keys(CLASSES), "all"].map((kind) => {
      const own = ends.filter((end) => kind === "all" || end.kind === kind);
      const times = own.filter(({ ok }) => ok).map(({ ms }) => ms);
      return {
        chats,
        policy,
        kind,
        perSecond: times.length / ((ends.at(-1).at - startedAt) / 1000),
        meanMs: mean(times),
        p99Ms: quantile(times, 0.99),
        maxMs: quantile(times, 1),
        failed: own.length - times.length,
        load: busyMs / (SLOTS * (dueAt - startedAt)),
      };
    }),
  );
}
