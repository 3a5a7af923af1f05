import { Child } from "../child.js";
import { table } from "../figures.js";
import { installPeers } from "../messages/servers.js";
import { count, inRounds, positive, rowOf, suite } from "../suite.js";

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

/** Each in a new process. Those that enter no ratio run once. */
async function compareThroughput({ GUARDED, BARE }, { runs, seconds }) {
  function measure({ name }) {
    const child = new Child("skills/throughput.js", [JSON.stringify({ name, seconds })]);
    return child.line('"perCpuSecond"', START_MS + 2000 * seconds).finally(() => child.stop());
  }
  async function compare(contenders, rounds) {
    const arms = Object.keys(contenders).map((name) => ({ name }));
    const samples = await inRounds(
      rounds,
      arms,
      measure,
      (run) => `${run.name}: ${Math.round(run.perCpuSecond)} runs a CPU second`,
    );
    return arms.map((arm) => rowOf(arm, samples));
  }
  return [...(await compare(GUARDED, runs)), ...(await compare(BARE, 1))];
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

async function run(options) {
  installPeers();
  const [contenders, { comparePolicies }] = await Promise.all([import("./contenders.js"), import("./policies.js")]);
  const throughput = await compareThroughput(contenders, options);
  console.error(`The policies, for ${options.mixSeconds} s`);
  const policies = await comparePolicies(options);
  const ratios = ratiosOf(throughput, policies);
  const lines = Object.entries(ratios).map(([name, ratio]) => `${name}: ${ratio.toFixed(2)}`);
  const text = [table(THROUGHPUT_COLUMNS, throughput), table(POLICY_COLUMNS, policies), lines.join("\n")];
  return { ...ratios, throughput, policies, text };
}

export const skills = suite(
  "skills",
  "what a graph of skills costs beside other engines, and what each scheduling policy gives",
  run,
  { readsProc: false },
)
  .option("--runs <count>", "runs of each engine that enters a ratio", count, 3)
  .option("--seconds <count>", "length of each", positive, 1)
  .option("--mix-seconds <count>", "how long the mix arrives", positive, 30)
  .option("--load <share>", "of the slots' time that the mix asks for", positive, 0.9)
  .option("--seed <number>", "chooses the mix", positive, 1)
  .option("--simulated", "run the mix on a simulated clock, which a busy machine cannot disturb");
