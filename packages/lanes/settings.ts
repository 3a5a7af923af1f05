import { z } from "zod";

const count = z.int().min(1);
const time = z.number().positive();

export const laneSettings = {
  dispatchLanesEnabled: z.boolean().default(true).describe("Off, lanes have no width limit; order and timeouts stay."),
  laneCommand: count.optional().describe("Command handlers at once. Unset: twice the accounts online, from 16 to 64."),
  laneChat: count.optional().describe("Chat handlers at once. Unset: the accounts online, from 32 to 48."),
  laneStorage: count.optional().describe("Storage handlers at once. Unset: the pool size, at most 8."),
  laneRemote: count.optional().describe("Remote handlers at once. Unset: the accounts online, from 4 to 16."),
  laneAcquireTimeoutSec: time.default(1).describe("How long an optional handler waits to start before it is dropped."),
  laneMaxWaitSec: time.default(30).describe("How long any other handler waits to start before it is dropped."),
  laneMaxWaiting: count.default(4096).describe("Handlers that may wait to start in one lane."),
  laneMaxPaused: count.default(4096).describe("Handlers in one lane that may wait for a send or call without a slot."),
  handlerTimeoutSec: time.default(60).describe("How long a handler may run, unless it declares its own timeout."),
  laneWaitOverloadMs: time.default(250).describe("A longer wait for a lane's slot signals overload."),
  eventLoopLagOverloadMs: time.default(250).describe("A longer event-loop lag signals overload."),
  matcherDispatchOverloadThreshold: count
    .optional()
    .describe("More matchers selected for one event signal overload. Unset: the accounts online, from 24 to 48."),
};

export type LaneSettings = z.infer<z.ZodObject<typeof laneSettings>>;
