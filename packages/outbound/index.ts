export { checkMessage, type Delivered, type From, Outbound, type Outgoing, type Sending } from "./outbound.ts";
export { Routes } from "./routes.ts";
export { SendQueues } from "./send-queues.ts";
export { outboundSettings } from "./settings.ts";
