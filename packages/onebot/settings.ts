import { z } from "zod";

export const onebotSettings = {
  host: z.string().min(1).default("127.0.0.1").describe("The address on which OneBot clients are served."),
  port: z.int().min(0).max(65_535).default(8080).describe("The port that OneBot clients dial; 0 takes any free one."),
  onebotToken: z.string().min(1).optional().describe("The access token that OneBot clients must present."),
  onebotMaxAccounts: z.int().min(1).default(10_000).describe("How many different accounts may connect to a process."),
  onebotMaxFrameMib: z
    .int()
    .min(1)
    .max(500)
    .default(128)
    .describe("The largest action or response, in MiB. A client that sends more is disconnected."),
  onebotMaxEventKib: z.int().min(1).default(4096).describe("The largest event, in KiB. A larger one is skipped."),
  onebotMaxEventsPerSec: z
    .int()
    .min(1)
    .default(100_000)
    .describe("Events that one connection may send in a second. The rest are skipped."),
  onebotCallTimeoutSec: z
    .number()
    .min(11)
    .default(30)
    .describe("How long a client has to answer an action, before time for its media is added."),
  downloadMaxMib: z.int().min(1).default(32).describe("The largest media download, in MiB."),
  downloadTimeoutSec: z.number().positive().default(60).describe("How long a media download may take."),
  downloadAllowPrivate: z
    .boolean()
    .default(false)
    .describe("Allows media downloads from loopback, private and link-local addresses."),
};

export type OneBotSettings = z.infer<z.ZodObject<typeof onebotSettings>>;
