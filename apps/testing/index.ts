export type { Reply, TestChat, TestGroup, TestPrivateChat } from "./chats.ts";
export { createFleet, type FleetOptions, type TestFleet } from "./fleet.ts";
