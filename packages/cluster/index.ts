export type { Cluster } from "./join.ts";
export { connectOnce, joinCluster } from "./loaded-by-need.ts";
export type { Member } from "./membership.ts";
export { type ClusterSettings, clusterSettings } from "./settings.ts";
export * from "./shared-storage.ts";
