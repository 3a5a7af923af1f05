export { connectionOptions } from "./connect.ts";
export { type Cluster, joinCluster } from "./join.ts";
export type { Member } from "./membership.ts";
export { type ClusterSettings, clusterSettings } from "./settings.ts";
export * from "./shared-storage.ts";
