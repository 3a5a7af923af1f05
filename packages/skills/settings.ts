import { z } from "zod";

const seconds = z.number().positive();

export const skillSettings = {
  skillPolicy: z
    .enum(["priority", "round-robin", "fifo"])
    .default("priority")
    .describe("Which waiting skill gets a lane's next slot."),
  skillTimeoutSec: seconds.default(10).describe("How long one try of a skill may run, unless it declares a timeout."),
  skillDeadlineSec: seconds.default(30).describe("How long a run of skills may take, unless it is given a deadline."),
  skillMaxRuns: z.int().min(1).default(4096).describe("Runs of skills that may be under way at once."),
};

export type SkillSettings = z.infer<z.ZodObject<typeof skillSettings>>;
