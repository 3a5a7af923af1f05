export type { Delivery, Handlers, Part, Policy } from "./delivery.ts";
export { Gate } from "./gate.ts";
export { Responders } from "./responders.ts";
