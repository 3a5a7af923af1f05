#!/usr/bin/env node
import { createRequire } from "node:module";
import { Argument, Command } from "commander";
import { addAccessCommands } from "./access-commands.ts";
import { addAuthorCommands } from "./author-commands.ts";
import { addDbCommands } from "./db-commands.ts";
import { describeFailure } from "./failure.ts";
import { addFleetCommands } from "./fleet-commands.ts";
import { addQueueCommands } from "./queue-commands.ts";
import { addSkillsCommands } from "./skills-commands.ts";

const { version, description } = createRequire(import.meta.url)("oxherd/package.json");

// Each command imports what it needs when it runs, so that `--help` is quick.
const program = new Command("oxherd")
  .description(description)
  .version(version)
  .option("-c, --config <file>", "the config file (default: oxherd.config.ts, if there is one)")
  .configureHelp({ showGlobalOptions: true });

program
  .command("start")
  .description("run the fleet in this process")
  .option("--relay <urls...>", "pass messages on to a NoneBot or Koishi, at the URL that clients used to dial")
  .action(async (options) => (await import("./start.ts")).start({ ...program.opts(), ...options }));

program
  .command("cluster")
  .description("run a hub, workers, NATS and Postgres on this machine, behind one port")
  .option("-w, --workers <count>", "how many workers", "2")
  .action(async (options) => (await import("./cluster.ts")).cluster({ ...program.opts(), ...options }));

program
  .command("hub")
  .description("run a cluster's hub, which places accounts on workers")
  .action(async () => (await import("./hub.ts")).hub(program.opts()));

program
  .command("worker")
  .description("run one worker of a cluster")
  .action(async () => (await import("./worker.ts")).worker(program.opts()));

program
  .command("jobs")
  .description("run the plugins' jobs and broadcasts, on the fleet's Postgres")
  .option("--admin-port <port>", "serve probes and metrics on this port")
  .action(async (options) => (await import("./jobs.ts")).jobs({ ...program.opts(), ...options }));

program
  .command("stage")
  .description("run stages of Telegram's path as a service of their own, on Postgres")
  .addArgument(new Argument("<stages...>").choices(["input", "proc", "output"]))
  .action(async (stages) => (await import("./stage.ts")).stage(stages, program.opts()));

addAuthorCommands(program);
addFleetCommands(program);
addAccessCommands(program);
addDbCommands(program);
addSkillsCommands(program);
addQueueCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  console.error(describeFailure(error));
  process.exit(1);
}
