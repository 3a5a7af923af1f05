export type { Activity } from "./activity.ts";
export type { EventContext, MessageContext, Plugin, PluginDefinition, Sent, TaskContext } from "./api.ts";
export { Host, type Plan } from "./host.ts";
export type { State } from "./state.ts";
