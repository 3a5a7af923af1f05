import { type Command, Option } from "commander";

export function addAccessCommands(program: Command): void {
  const access = program
    .command("access")
    .description("turn plugins on and off, give roles and block people, in the running fleet")
    .option("--url <url>", "the admin API (default: the running fleet's)")
    .option("--token <token>", "its token (default: from the settings or the data folder)");
  const load = () => import("./access.ts");
  const inChat = (usage: string, description: string) =>
    access.command(usage).description(description).option("--chat <chat>", "only in this chat (default: everywhere)");

  access
    .command("list")
    .description("show the rules")
    .option("--json", "as JSON")
    .action(async (_, called) => (await load()).listRules(called.optsWithGlobals()));
  for (const [verb, description] of [
    ["on", "turn a plugin on"],
    ["off", "turn a plugin off"],
    ["reset", "remove the rule that turns a plugin on or off"],
  ] as const) {
    inChat(`${verb} <plugin>`, description)
      .addOption(new Option("--account <account>", "only for this account").conflicts("chat"))
      .action(async (plugin, _, called) => (await load()).togglePlugin(verb, plugin, called.optsWithGlobals()));
  }
  for (const [verb, action, description] of [
    ["grant", "add", "give a person a role"],
    ["revoke", "remove", "take a role away"],
  ] as const) {
    inChat(`${verb} <role> <user>`, description).action(async (role, user, _, called) =>
      (await load()).changeRule(action, { type: "role", role, user }, called.optsWithGlobals()),
    );
  }
  for (const [verb, action, description] of [
    ["block", "add", "ignore a person or, with only --chat, a whole chat"],
    ["unblock", "remove", "lift a block"],
  ] as const) {
    inChat(`${verb} [user]`, description).action(async (user, _, called) =>
      (await load()).changeRule(action, { type: "block", user }, called.optsWithGlobals()),
    );
  }
}
