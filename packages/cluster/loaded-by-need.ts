// Every process imports this folder for its settings, and only a cluster's should pay for NATS's client.
import type * as connect from "./connect.ts";
import type * as join from "./join.ts";

export const joinCluster: typeof join.joinCluster = async (...given) =>
  (await import("./join.ts")).joinCluster(...given);

export const connectOnce: typeof connect.connectOnce = async (settings) =>
  (await import("./connect.ts")).connectOnce(settings);
