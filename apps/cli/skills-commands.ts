import { type Command, Option } from "commander";

/** Adds `skills`, which reads the config and never talks to a running fleet. */
export function addSkillsCommands(program: Command): void {
  const skills = program.command("skills").description("show the skills that the configured plugins publish");
  skills
    .command("list")
    .description("list them, and check that they can run")
    .option("--json", "as JSON")
    .action(async (_, called) => (await import("./skills.ts")).skillsList(called.optsWithGlobals()));
  skills
    .command("graph [skill]")
    .description("draw them all, or one and what it needs")
    .addOption(new Option("--format <format>", "the language").choices(["mermaid", "dot"]).default("mermaid"))
    .action(async (skill, _, called) => (await import("./skills.ts")).skillsGraph(skill, called.optsWithGlobals()));
}
