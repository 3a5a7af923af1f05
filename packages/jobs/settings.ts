import { z } from "zod";

const time = z.number().min(0).max(31_536_000);

export const jobSettings = {
  jobsInWorkers: z.boolean().default(true).describe("Off, jobs run only in `oxherd jobs` processes. Needs Postgres."),
  jobTimeoutSec: time.positive().default(600).describe("How long a try at a job may take, unless it declares its own."),
  jobProgressSec: time.default(5).describe("The least time between two edits of a job's progress, on Telegram."),
  jobProgressQuietSec: time
    .default(30)
    .describe("How long a job runs before it shows progress on QQ. Each later gap is twice as long."),
  jobSendWaitSec: time.default(21_600).describe("How long a job's message to QQ waits for an account to send it."),
  broadcastIntervalMs: time.default(1000).describe("A broadcast's pause between chats, unless it names its own."),
  broadcastReconnectSec: time
    .default(30)
    .describe("After QQ accounts come or go, a broadcast waits this long for a chat before it skips it."),
};

export type JobSettings = z.infer<z.ZodObject<typeof jobSettings>>;
