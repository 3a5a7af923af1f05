export { Access, type Enabled } from "./access.ts";
export { AccessError, type AccessRule, permissionName, ruleSchema } from "./rule.ts";
export type { Place } from "./rulebook.ts";
export { type AccessSettings, accessSettings } from "./settings.ts";
export { StoredRules } from "./stored-rules.ts";
