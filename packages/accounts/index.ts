export { type AccountChange, Accounts, type Silence } from "./accounts.ts";
export type { Link, Pacing } from "./link.ts";
export { accountSettings } from "./settings.ts";
