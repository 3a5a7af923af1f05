export { Accounts, type Silence } from "./accounts.ts";
export type { AccountChange } from "./change.ts";
export type { Link, Pacing } from "./link.ts";
export { AccountsReplica } from "./replica.ts";
export { accountSettings } from "./settings.ts";
