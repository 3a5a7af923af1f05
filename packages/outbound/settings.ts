import { z } from "zod";

const count = z.int().min(1);
const time = z.number().min(0);

export const outboundSettings = {
  sendQueueEnabled: z.boolean().default(true).describe("Off, sends are not paced; each chat's order stays."),
  sendQueueMinIntervalMs: time.default(50).describe("The least time between an account's sends. 0 turns pacing off."),
  sendQueueWorkers: count.default(2).describe("Sends that an account may have in flight."),
  sendQueueMaxDepth: count.default(256).describe("Sends that an account's queue holds."),
  sendQueueEnqueueTimeoutSec: time.default(2).describe("How long a message waits for room in a full queue."),
  sendQueueMaxWaitSec: time.positive().default(120).describe("A send that was queued longer is dropped, not sent."),
  sendRestAfterRefusals: count.default(5).describe("Refused messages in a row, within a minute, that rest an account."),
  sendRestSec: time.default(10).describe("How long an account rests for each chat that refused. 0 turns resting off."),
};

export type OutboundSettings = z.infer<z.ZodObject<typeof outboundSettings>>;
