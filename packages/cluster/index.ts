export type { Cluster } from "./join.ts";
export { connectOnce, joinCluster } from "./loaded-by-need.ts";
export { clusterSettings } from "./settings.ts";
export * from "./shared-storage.ts";
