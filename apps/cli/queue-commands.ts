import type { Command } from "commander";

export function addQueueCommands(program: Command): void {
  const queues = program
    .command("queues")
    .description("show the durable queues, and retry or purge their dead letters")
    .option("--url <url>", "the admin API (default: Postgres if it is set, or else the running fleet's)")
    .option("--token <token>", "its token (default: from the settings or the data folder)");
  const change = (action: "retry" | "purge") => async (queue: string | undefined, _: unknown, called: Command) =>
    (await import("./queues.ts")).queuesChange(action, { ...called.optsWithGlobals(), queue });

  queues
    .command("status")
    .description("show each queue's pending rows, and the latest dead letters")
    .option("--json", "as JSON")
    .action(async (_, called) => (await import("./queues.ts")).queuesStatus(called.optsWithGlobals()));
  queues
    .command("retry [queue]")
    .description("run dead letters again: all, or those of a queue or a family such as inbox")
    .option("--id <id>", "only this one")
    .action(change("retry"));
  queues
    .command("purge [queue]")
    .description("delete dead letters: all, or those of a queue or a family")
    .option("--id <id>", "only this one")
    .option("--pending", "delete the queue's waiting rows instead")
    .action(change("purge"));
}
