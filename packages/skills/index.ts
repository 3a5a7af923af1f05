export type { RunSkill, Skill, SkillContext, SkillPublisher } from "./api.ts";
export { type SkillInfo, toDot, toMermaid } from "./describe.ts";
export { SkillError } from "./errors.ts";
export { type SkillSettings, skillSettings } from "./settings.ts";
export { Skills } from "./skills.ts";
export { createSkills } from "./standalone.ts";
export { storedResults } from "./stored-results.ts";
export type { Trace } from "./trace.ts";
