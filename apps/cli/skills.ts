import { type SkillInfo, toDot, toMermaid } from "#skills";
import { idleHost } from "./idle-host.ts";
import type { GlobalOptions } from "./project.ts";
import { finish, plain, table } from "./terminal.ts";

const HEADINGS = ["SKILL", "VERSION", "PLUGIN", "LANE", "TIMEOUT", "WEIGHT", "NEEDS", "HAS", "DESCRIPTION"];

export async function skillsList(options: GlobalOptions & { readonly json?: boolean }): Promise<void> {
  const skills = (await idleHost(options)).skills.list();
  // These breakers are new, and say nothing of the fleet's.
  if (options.json) finish(JSON.stringify(skills.map(({ breaker: _, ...skill }) => skill)));
  else finish(skills.length === 0 ? "No plugin publishes a skill." : plain(table([HEADINGS, ...skills.map(rowOf)])));
}

export async function skillsGraph(
  name: string | undefined,
  options: GlobalOptions & { readonly format: "mermaid" | "dot" },
): Promise<void> {
  const { skills } = await idleHost(options);
  if (name !== undefined && !skills.list().some((skill) => skill.name === name)) {
    throw new Error(`There is no skill "${name}". \`oxherd skills list\` shows them.`);
  }
  finish((options.format === "dot" ? toDot : toMermaid)(skills.list(name)));
}

function rowOf({ name, version, plugin = "", lane, timeoutMs, weight, needs, traits, description = "" }: SkillInfo) {
  const needed = needs.map((need) => `${need.name}@${need.range}${need.optional ? "?" : ""}`);
  return [
    name,
    version,
    plugin,
    lane,
    `${timeoutMs / 1000}s`,
    weight,
    needed.join(", "),
    traits.join(", "),
    description,
  ];
}
