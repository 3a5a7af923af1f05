export type { Activity } from "./activity.ts";
export type { EventContext, MessageContext, Plugin, PluginDefinition, Sent, TaskContext } from "./api.ts";
export type { NamedBuffer, ReadonlyBuffer } from "./buffer.ts";
export type { Explanation, MatcherExplanation, Supposed } from "./explanation.ts";
export type { PastMessage } from "./history.ts";
export { Host, type Plan } from "./host.ts";
export type { JobContext } from "./job-api.ts";
export type { State } from "./state.ts";
export type { Outbox } from "./work.ts";
