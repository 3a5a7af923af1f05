import { z } from "zod";

export const adminSettings = {
  adminHost: z.string().min(1).default("127.0.0.1").describe("The address of the admin API."),
  adminPort: z
    .int()
    .min(0)
    .max(65_535)
    .optional()
    .describe("Its port; 0 takes any. Unset: PORT + 1, or on a worker PORT + 1000."),
  adminToken: z
    .string()
    .min(1)
    .optional()
    .describe("Its bearer token. Unset: the first start makes one and keeps it in the data folder."),
};

export type AdminSettings = z.infer<z.ZodObject<typeof adminSettings>>;
