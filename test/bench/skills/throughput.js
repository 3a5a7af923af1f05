// Runs one contender in a closed loop, and prints its figures as a line of JSON.
import { setMaxListeners } from "node:events";
import { setImmediate as turn } from "node:timers/promises";

const IN_FLIGHT = 64;
const SLICE_MS = 100;

// cockatiel listens on one signal, made as it loads, of which Node would warn.
setMaxListeners(0);
const { ANSWER, CONTENDERS } = await import("./contenders.js");

const { name, seconds } = JSON.parse(process.argv[2]);
const run = CONTENDERS[name]();
let runs = 0;

async function loop(until) {
  while (performance.now() < until) {
    const input = ++runs % 1000;
    if ((await run(input)) !== ANSWER * input) throw new Error(`${name} gave a wrong result.`);
  }
}

/** In slices, since what Node tidies between turns of the event loop would otherwise pile up. */
async function runFor(ms) {
  const end = performance.now() + ms;
  while (performance.now() < end) {
    const until = performance.now() + SLICE_MS;
    await Promise.all(Array.from({ length: IN_FLIGHT }, () => loop(until)));
    await turn();
  }
}

// By CPU time, or on a busy machine the compiler would still be at work during the measurement.
for (const cold = process.cpuUsage(); process.cpuUsage(cold).user < seconds * 500_000; ) await runFor(SLICE_MS);
runs = 0;
const [cpuBefore, startedAt] = [process.cpuUsage(), performance.now()];
await runFor(seconds * 1000);
const { user, system } = process.cpuUsage(cpuBefore);
const perSecond = runs / ((performance.now() - startedAt) / 1000);
console.log(JSON.stringify({ perSecond, perCpuSecond: runs / ((user + system) / 1e6) }));
