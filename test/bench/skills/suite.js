import { availableParallelism, cpus } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { Child } from "../child.js";
import { median, table } from "../figures.js";
import { installPeers } from "../messages/servers.js";

const START_MS = 60_000;

const THROUGHPUT_COLUMNS = [
  ["Engine", "name"],
  ["Runs a second", "perSecond", 0],
  ["Runs a CPU second", "perCpuSecond", 0],
];

const POLICY_COLUMNS = [
  ["Chats", "chats", 0],
  ["Policy", "policy"],
  ["Class", "kind"],
  ["Runs a second", "perSecond", 1],
  ["Mean ms", "meanMs", 0],
  ["p99 ms", "p99Ms", 0],
  ["Longest ms", "maxMs", 0],
  ["Failed", "failed", 0],
  ["Load", "load", 2],
];

function positive(text) {
  if (!(Number(text) > 0 && Number.isFinite(Number(text)))) throw new InvalidArgumentError("Give a number above zero.");
  return Number(text);
}

/** Each in a new process. They take turns within each round, so that a machine that drifts slows them all alike. */
async function compareThroughput({ CONTENDERS, BARE }, { runs, seconds }) {
  const names = Object.keys(CONTENDERS);
  const samples = [];
  for (let round = 1; round <= runs; round++) {
    for (const name of names.filter((name) => round === 1 || !(name in BARE))) {
      const child = new Child("skills/throughput.js", [JSON.stringify({ name, seconds })]);
      const figures = await child.line('"perCpuSecond"', START_MS + 2000 * seconds).finally(() => child.stop());
      console.error(`${round}/${runs}  ${name}: ${Math.round(figures.perCpuSecond)} runs a CPU second`);
      samples.push({ name, ...figures });
    }
  }
  return names.map((name) => {
    const medianOf = (key) => median(samples.filter((sample) => sample.name === name).map((sample) => sample[key]));
    return { name, perSecond: medianOf("perSecond"), perCpuSecond: medianOf("perCpuSecond") };
  });
}

function ratiosOf(throughput, policies) {
  const best = (test) => Math.max(...throughput.filter(({ name }) => test(name)).map((row) => row.perCpuSecond));
  const peer = best((name) => name.includes("cockatiel"));
  const vsFifo = (key, kind, inChats = false) => {
    const [ours, fifo] = ["priority", "fifo"].map((policy) =>
      policies.find((row) => row.policy === policy && row.kind === kind && row.chats > 1 === inChats),
    );
    return ours[key] / fifo[key];
  };
  return {
    throughputVsPeer: best((name) => name === "oxherd") / peer,
    throughputWithSignalsVsPeer: best((name) => name.includes("signals")) / peer,
    p99VsFifo: vsFifo("p99Ms", "heavy"),
    p99InChatsVsFifo: vsFifo("p99Ms", "heavy", true),
    lightP99VsFifo: vsFifo("p99Ms", "light"),
    overallP99VsFifo: vsFifo("p99Ms", "all"),
    overallMeanVsFifo: vsFifo("meanMs", "all"),
    completedVsFifo: vsFifo("perSecond", "all"),
  };
}

async function run({ json, ...options }) {
  installPeers();
  const [contenders, { comparePolicies }] = await Promise.all([import("./contenders.js"), import("./policies.js")]);
  const throughput = await compareThroughput(contenders, options);
  console.error(`The policies, for ${options.mixSeconds} s`);
  const policies = await comparePolicies(options);
  const ratios = ratiosOf(throughput, policies);
  const machine = `${availableParallelism()} × ${cpus()[0]?.model}, Node ${process.versions.node}`;
  const lines = Object.entries(ratios).map(([name, ratio]) => `${name}: ${ratio.toFixed(2)}`);
  const text = [table(THROUGHPUT_COLUMNS, throughput), table(POLICY_COLUMNS, policies), lines.join("\n"), machine];
  console.log(json ? JSON.stringify({ ...ratios, machine, options, throughput, policies }) : text.join("\n\n"));
}

export const skills = new Command("skills")
  .description("what a graph of skills costs beside other engines, and what each scheduling policy gives")
  .option("--runs <count>", "runs of each engine that enters a ratio", positive, 3)
  .option("--seconds <count>", "length of each", positive, 1)
  .option("--mix-seconds <count>", "how long the mix arrives", positive, 30)
  .option("--load <share>", "of the slots' time that the mix asks for", positive, 0.9)
  .option("--seed <number>", "chooses the mix", positive, 1)
  .option("--simulated", "run the mix on a simulated clock, which a busy machine cannot disturb")
  .option("--json", "print the figures as one line of JSON")
  .action(run);
