import { z } from "zod";

export const telemetrySettings = {
  logLevel: z
    .enum(["trace", "debug", "info", "warn", "error", "silent"])
    .default("info")
    .describe("The least severe log records that are written."),
};

export type TelemetrySettings = z.infer<z.ZodObject<typeof telemetrySettings>>;
