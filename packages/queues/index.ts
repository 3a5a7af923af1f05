export { GiveUp, QueueError, RetryLater } from "./errors.ts";
export { copyKey, enqueueCopy, INBOX, INBOX_SHARES, type InboxCopy, inboxOf } from "./inbox.ts";
export { Inspection, type QueuesStatus, type Selection, selectionSchema } from "./inspection.ts";
export type { Item } from "./item.ts";
export type { Held, Running } from "./leases.ts";
export { Queues } from "./queues.ts";
export { queueSettings } from "./settings.ts";
export type { Priority, Ticket, Unit } from "./unit.ts";
