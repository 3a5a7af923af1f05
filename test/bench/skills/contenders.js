import { createRequire } from "node:module";
import { bulkhead, ConsecutiveBreaker, circuitBreaker, handleAll, TimeoutStrategy, timeout, wrap } from "cockatiel";
import { createSkills } from "#sdk";
import { EIGHT, publish } from "./graphs.js";

const peer = createRequire(new URL("../peers/", import.meta.url));

const LIMIT = 16;
const TIMEOUT_MS = 10_000;
const BREAKER = { failures: 5, cooldown: 10_000 };

/** The same for all: no I/O, so that only the engine is measured. */
async function work(node, input, results) {
  let sum = input;
  for (const need of EIGHT[node]) sum += results[need];
  return sum;
}

function oxherd(runOf) {
  const skills = createSkills({ laneRemote: LIMIT });
  const target = publish(skills, "eight", EIGHT, (node) => ({
    timeout: TIMEOUT_MS,
    breaker: BREAKER,
    run: runOf(node),
  }));
  return (input) => skills.run(target, input);
}

/** It passes no input or results. Its fastest way to do so is a graph for each run in flight, built once and reused. */
function pGraph(guard) {
  const { PGraph } = peer("p-graph");
  const edges = Object.entries(EIGHT).flatMap(([node, needs]) => needs.map((need) => [need, node]));
  const idle = [];
  const build = () => {
    const own = { input: 0, results: {} };
    const call = async (node) => (own.results[node] = await guard(node, () => work(node, own.input, own.results)));
    own.graph = new PGraph(new Map(Object.keys(EIGHT).map((node) => [node, { run: () => call(node) }])), edges);
    return own;
  };
  return async (input) => {
    const own = idle.pop() ?? build();
    own.input = input;
    await own.graph.run();
    idle.push(own);
    return own.results.h;
  };
}

function guarded(strategy) {
  const limit = bulkhead(LIMIT, Infinity);
  const policyFor = () =>
    wrap(
      circuitBreaker(handleAll, { halfOpenAfter: BREAKER.cooldown, breaker: new ConsecutiveBreaker(BREAKER.failures) }),
      limit,
      // By default it also aborts after a success, which is slow, and which Oxherd does not do.
      timeout(TIMEOUT_MS, { strategy, abortOnReturn: false }),
    );
  const policies = Object.fromEntries(Object.keys(EIGHT).map((node) => [node, policyFor()]));
  return pGraph((node, call) => policies[node].execute(call));
}

function auto() {
  const { auto } = peer("async");
  return async (input) => {
    const tasks = {};
    for (const node in EIGHT) tasks[node] = [...EIGHT[node], async (results) => work(node, input, results)];
    return (await auto(tasks)).h;
  };
}

async function byHand(input) {
  const a = await work("a", input);
  const [b, c, d] = [work("b", input, { a }), work("c", input, { a }), work("d", input, { a })];
  const [e, f] = await Promise.all([
    Promise.all([b, c]).then(([b, c]) => work("e", input, { b, c })),
    Promise.all([c, d]).then(([c, d]) => work("f", input, { c, d })),
  ]);
  return work("h", input, { g: await work("g", input, { e, f }) });
}

/** What each gives for an input of 1. */
export const ANSWER = 12;

/** Each makes a function that runs the graph once. */
export const GUARDED = {
  oxherd: () => oxherd((node) => (ctx) => work(node, ctx.input, ctx.needs)),
  // A signal is made only for a skill that reads it, whereas cockatiel always makes one.
  "oxherd, reading signals": () => oxherd((node) => (ctx) => ctx.signal.aborted || work(node, ctx.input, ctx.needs)),
  "p-graph + cockatiel": () => guarded(TimeoutStrategy.Aggressive),
  "p-graph + cockatiel, cooperative": () => guarded(TimeoutStrategy.Cooperative),
};

/** With no timeout, breaker or limit. They are shown for scale, and enter no ratio. */
export const BARE = {
  "p-graph": () => pGraph((_, call) => call()),
  "async.auto": auto,
  "by hand": () => byHand,
};

export const CONTENDERS = { ...GUARDED, ...BARE };
