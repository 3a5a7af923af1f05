export type { Reply, TestGroup, TestPrivateChat } from "./chats.ts";
export { createFleet, type FleetOptions, type TestFleet } from "./fleet.ts";
