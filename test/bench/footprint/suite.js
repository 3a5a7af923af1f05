import { Argument, InvalidArgumentError } from "commander";
import { table } from "../figures.js";
import { count, listOf, suite } from "../suite.js";
import { admin, consolePages } from "./admin.js";
import { commands } from "./commands.js";
import { fleet } from "./fleet.js";
import { SETUPS, tidily } from "./projects.js";
import { rebalance } from "./rebalance.js";
import { redial } from "./redial.js";
import { start } from "./start.js";
import { transfer } from "./transfer.js";

/** Each has `measure`, the `columns` of its rows, and perhaps the `setups` that it runs unless told. */
const CASES = { fleet, redial, commands, start, admin, console: consolePages, rebalance, transfer };

function setupName(text) {
  if (!Object.hasOwn(SETUPS, text)) throw new InvalidArgumentError(`Choose from ${Object.keys(SETUPS).join(", ")}.`);
  return text;
}

async function run(options, names) {
  const { accounts, groups, copies } = options;
  if (copies * 10 > accounts) throw new Error("--copies cannot be more than a tenth of --accounts.");
  const [text, cases] = [[], {}];
  for (const name of names.length > 0 ? names : Object.keys(CASES)) {
    const { measure, columns, setups = Object.keys(SETUPS) } = CASES[name];
    console.error(`Measuring ${name}`);
    cases[name] = await tidily((onEnd) => measure({ setups, ...options }, onEnd));
    text.push(name, table(columns, cases[name]));
  }
  return { text, caption: `${accounts} accounts, ${groups} groups with ${copies} of them each`, cases };
}

export const footprint = suite("footprint", "memory, idle CPU, redials, starts, commands and the admin API", run)
  .addArgument(new Argument("[cases...]", "which to run (default: all)").choices(Object.keys(CASES)))
  .option("--setups <names>", `with commas, of ${Object.keys(SETUPS).join(", ")}`, listOf(setupName))
  .option("--accounts <count>", "accounts in the fleet", count, 1000)
  .option("--groups <count>", "groups", count, 2000)
  .option("--copies <count>", "accounts in each group; the survey takes a second for each 200 seats", count, 10)
  .option("--messages <count>", "the traffic before memory or the admin API is read", count, 20_000)
  .option("--idle <seconds>", "how long the fleet is left idle", count, 30)
  .option("--file-mib <count>", "the size of each stored file that is exported", count, 16)
  .option("--runs <count>", "repeats of each timing", count, 3);
