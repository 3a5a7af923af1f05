import { z } from "zod";
import { isChatId, isUserId } from "#chat";

export const userIdSchema = z.string().max(32).refine(isUserId, "Write the account with its platform, as qq:12345");
export const chatIdSchema = z.string().max(64).refine(isChatId, "Write the chat as qq:group:678 or tg:private:42");

const isWebhook = (text: string) => {
  const url = URL.parse(text);
  return url !== null && /^https?:$/.test(url.protocol) && !url.username && !url.password;
};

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
  adminAllowedHosts: z
    .array(z.string().regex(/^[a-z\d.-]+$/, "Give host names in lower case, with no scheme or port"))
    .default([])
    .describe("Domain names by which it may be reached. IP addresses and names with no dot always work."),
};

export const monitorSettings = {
  dispatchStatsLogIntervalSec: z.number().min(0).default(60).describe("How often the funnel is logged; 0 for never."),
  alertChat: chatIdSchema.optional().describe("A chat that alerts are sent to, such as qq:private:12345."),
  alertAccount: userIdSchema.optional().describe("The account that sends them. Unset: one that is online."),
  alertWebhookUrl: z
    .string()
    .refine(isWebhook, "Give an http or https URL with no user or password")
    .optional()
    .describe("Where alerts are posted, as JSON."),
  alertPushIntervalSec: z.number().min(1).default(60).describe("The least time between two pushes of alerts."),
  alertOfflineSec: z.number().min(0).default(60).describe("How long an account is offline before an alert."),
  alertBacklogSec: z.number().min(1).default(300).describe("How long a row waits in a durable queue before an alert."),
  alertEventLoopMs: z
    .int()
    .min(0)
    .default(500)
    .describe("How long the event loop is blocked before an alert; 0 saves the thread that watches it."),
};

export type AdminSettings = z.infer<z.ZodObject<typeof adminSettings>>;
export type MonitorSettings = z.infer<z.ZodObject<typeof monitorSettings>>;
