import { z } from "zod";

const count = z.int().min(1).max(1_000_000_000);

export const queueSettings = {
  telegramStages: z
    .array(z.enum(["input", "proc", "output", "none"]))
    .default(["input", "proc", "output"])
    .describe("Which of Telegram's stages this process offers to run, or `none`."),
  inboxMaxUpdates: count.default(200_000).describe("With this many updates in the inbox, bots stop fetching more."),
  queueMaxRows: count.default(1_000_000).describe("Most rows in any one queue: a bot's outbox, or a job's."),
  deadLetterDays: z.number().positive().default(14).describe("How long a dead letter is kept."),
  deadLetterMax: count.default(100_000).describe("Most dead letters kept. The oldest go first."),
};

export type QueueSettings = z.infer<z.ZodObject<typeof queueSettings>>;
