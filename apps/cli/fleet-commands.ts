import type { Command } from "commander";
import type { Command as FleetCommand } from "#admin";

/** Adds the commands that talk to a running fleet. */
export function addFleetCommands(program: Command): void {
  const group = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .option("--url <url>", "the admin API (default: from the settings or the data folder)")
      .option("--token <token>", "its token (default: likewise)");
  const steer = async (called: Command, command: FleetCommand) =>
    (await import("./steer.ts")).steer(called.optsWithGlobals(), command);

  group("status", "show the funnel, workers, plugins and alerts; exits with 2 if there is an alert")
    .option("--watch", "show it anew every second")
    .option("--json", "as JSON, one line each time")
    .action(async (_, called) => (await import("./status.ts")).status(called.optsWithGlobals()));
  group("explain <text>", "show which matchers a text would reach, and why the others would not")
    .option("--chat <id>", "where it is said: a group's number, or an id such as qq:private:12345")
    .option("--user <id>", "who says it, such as qq:12345")
    .option("--mention", "it opens by mentioning the bot")
    .option("--offline", "go by the config even if a fleet is running")
    .option("--all", "list every matcher")
    .option("--json", "as JSON")
    .action(async (text, _, called) => (await import("./explain.ts")).explain(text, called.optsWithGlobals()));
  group("trace", "follow what becomes of real messages")
    .option("--chat <id>", "only this chat: a group's number, or an id such as qq:private:12345")
    .option("--user <id>", "only this sender, such as qq:12345")
    .option("--no-chatter", "leave out messages that no handler was to answer")
    .option("--history [count]", "show the latest on record (default: 20), and stop")
    .option("--json", "as JSON, one line each")
    .action(async (_, called) => (await import("./trace.ts")).trace(called.optsWithGlobals()));

  const shards = group("shards", "show, rebalance and drain the workers");
  shards
    .command("status")
    .description("show workers, load and alerts; exits with 2 if there is an alert")
    .option("--watch", "show it anew every second")
    .option("--json", "as JSON, one line each time")
    .action(async (_, called) => (await import("./shards-status.ts")).shardsStatus(called.optsWithGlobals()));
  shards
    .command("rebalance")
    .description("honour pins, spread groups and even the load, one account at a time")
    .option("--dry-run", "only list the moves")
    .action(({ dryRun }, called) => steer(called, { type: "rebalance", dryRun }));
  shards
    .command("drain <shard>")
    .description("move a shard's accounts to the others, one at a time, and give it no more")
    .option("--undo", "let it take accounts again")
    .action((shard, { undo }, called) => steer(called, { type: undo ? "undrain" : "drain", shard }));

  const accounts = group("accounts", "list, move and pin accounts");
  accounts
    .command("list")
    .description("show each account's state, shard and pin")
    .option("--json", "as JSON")
    .action(async (_, called) => (await import("./accounts-list.ts")).accountsList(called.optsWithGlobals()));
  accounts
    .command("move <account> <shard>")
    .description("move an account, such as qq:12345, to a shard")
    .action((account, shard, _, called) => steer(called, { type: "move", account, shard }));
  accounts
    .command("pin <account> [shard]")
    .description("keep an account on a shard (default: the one that it is on), moving it there if need be")
    .option("--undo", "remove the pin")
    .action((account, shard, { undo }, called) =>
      steer(called, undo ? { type: "unpin", account } : { type: "pin", account, shard }),
    );
}
