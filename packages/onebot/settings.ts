import { z } from "zod";

const isDialUrl = (text: string) => /^wss?:\/\/[^\s/@#]+(?:[/?][^\s#]*)?$/.test(text) && URL.canParse(text);
const url = z.string().refine(isDialUrl, "A client's URL is ws://host:port/path or wss://…, with no password or #");
const token = z.string().regex(/^[ -~]+$/, "A token travels in an HTTP header, so it must be printable ASCII");
const version = z.int().min(11).max(12);

export const onebotSettings = {
  host: z.string().min(1).default("127.0.0.1").describe("The address on which OneBot clients are served."),
  port: z.int().min(0).max(65_535).default(8080).describe("The port that OneBot clients dial; 0 takes any free one."),
  onebotToken: z.string().min(1).optional().describe("The access token that OneBot clients must present."),
  onebotDialUrls: z.array(url).default([]).describe("The URLs of clients to dial that need no settings of their own."),
  onebotDials: z
    .array(z.strictObject({ url, token: token.optional(), version: version.optional() }))
    .default([])
    .describe("Clients to dial that have a token or version of their own. In the config file only."),
  onebotDialToken: token.optional().describe("The access token for dialled clients that name none."),
  onebotDialVersion: version.default(11).describe("The OneBot version of dialled clients that name none."),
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
