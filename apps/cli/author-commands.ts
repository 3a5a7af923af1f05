import type { Command } from "commander";

/** Adds the commands for making a project and working on it. */
export function addAuthorCommands(program: Command): void {
  program
    .command("init")
    .description("make this folder a project with a plugin, its test and a token, keeping what is there")
    .option("-y, --yes", "do not ask first")
    .action(async (options) => (await import("./init.ts")).init(options));

  program
    .command("dev")
    .description("run the fleet in this process, and reload plugins when their files change")
    .action(async () => (await import("./dev.ts")).dev(program.opts()));

  program
    .command("test [paths...]")
    .description("run the project's *.test.ts files with node:test")
    .action(async (paths) => (await import("./run-tests.ts")).runTests(paths));

  program
    .command("doctor")
    .description("check the config, ports, database, NATS, tokens, proxies and clock, and say how to mend each")
    .option("--json", "as JSON")
    .action(async (options) => (await import("./doctor.ts")).doctor({ ...program.opts(), ...options }));

  program
    .command("simulate")
    .description("drive a pretend fleet at the plugins, to find the rate that they hold and which costs most")
    .option("--accounts <count>", "pretend accounts", "10")
    .option("--groups <count>", "pretend groups", "100")
    .option("--seconds <seconds>", "the length of each round", "2")
    .option("--rate <count>", "run one round, at this many messages a second")
    .option("--say <texts...>", "the commands to give (default: each that needs no argument)")
    .option("--json", "as JSON")
    .action(async (options) => (await import("./simulate.ts")).simulate({ ...program.opts(), ...options }));
}
