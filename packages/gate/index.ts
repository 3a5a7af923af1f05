export { PATIENCE_MS } from "./chooser.ts";
export type { Delivery, Handlers, Policy } from "./delivery.ts";
export { type Choice, DurableChooser, deliveryOf } from "./durable-chooser.ts";
export { DurableRecord } from "./durable-record.ts";
export { Gate } from "./gate.ts";
export { Responders } from "./responders.ts";
