import { z } from "zod";
import { isChatId, isUserId } from "#chat";

const url = z
  .string()
  .refine(
    (text) => /^wss?:\/\/[^\s#]+$/.test(text) && URL.canParse(text),
    "Give the URL that your clients used to dial, such as ws://127.0.0.1:8090/onebot/v11/ws",
  );
const token = z.string().regex(/^[ -~]+$/, "A token travels in a header, so it can have only ASCII characters");
const texts = z.array(z.string().regex(/^\S/, "A text cannot be empty or start with a space")).default([]);

const upstream = z.strictObject({
  name: z.string().min(1).optional(),
  url: z.union([url, z.array(url).min(1)]),
  token: token.optional(),
  prefixes: texts,
  keywords: texts,
  chats: z.array(z.string().refine(isChatId, "Write each chat as qq:group:678 or qq:private:12345")).optional(),
  accounts: z.array(z.string().refine(isUserId, "Write each account with its platform, as qq:12345")).optional(),
  fanout: texts,
  needsAdmin: texts,
});

export const relaySettings = {
  relayUrls: z.array(url).default([]).describe("Apps that get every message, such as a NoneBot. `--relay` sets it."),
  relayToken: token.optional().describe("The access token that the apps in `relayUrls` expect."),
  relayUpstreams: z
    .array(upstream)
    .default([])
    .describe("Apps with filters, replicas or a token of their own. In the config file only."),
  relayFollowUpSec: z
    .number()
    .min(0)
    .default(120)
    .describe("How long all that a person says in a chat passes an app's filter, once something of theirs has."),
  relayBufferSec: z
    .number()
    .positive()
    .default(60)
    .describe("How long an event waits for an app that is down or slow."),
  relayBufferKib: z.int().min(1).default(512).describe("How much may wait, for each account and replica, in KiB."),
  relayHeartbeatSec: z.int().min(1).default(30).describe("The time between an account's heartbeats to an app."),
};

export type RelaySettings = z.infer<z.ZodObject<typeof relaySettings>>;

/** An app that is relayed to. Each of its URLs is a replica. */
export interface Upstream extends Omit<z.infer<typeof upstream>, "url"> {
  readonly name: string;
  readonly urls: readonly string[];
}

export function upstreamsIn({ relayUrls, relayToken, relayUpstreams }: RelaySettings): Upstream[] {
  const plain = relayUrls.map((url) => upstream.parse({ url, token: relayToken }));
  return [...plain, ...relayUpstreams].map(({ url, name, ...rest }) => {
    const urls = [url].flat();
    return { ...rest, urls, name: name ?? urls.map(addressOf).join(" ") };
  });
}

/** What may be shown of a URL, whose user and query can hold a token. */
export function addressOf(url: string): string {
  const { host, pathname } = new URL(url);
  return host + pathname;
}

/** What the log must hide. */
export function relaySecrets(settings: RelaySettings): string[] {
  return upstreamsIn(settings).flatMap(({ token, urls }) => {
    const inUrls = urls
      .map((url) => new URL(url))
      .flatMap((url) => [url.password, url.searchParams.get("access_token")]);
    return [token, ...inUrls].flatMap((secret) => secret || []);
  });
}

/** What is wrong with settings that are each allowed by themselves. */
export function* relayProblems(settings: RelaySettings & { host: string; port: number }): Generator<string> {
  const urls = upstreamsIn(settings).flatMap(({ urls }) => urls);
  const ownHosts = [settings.host, "localhost", "127.0.0.1", "[::1]", "0.0.0.0"];
  for (const [index, url] of urls.entries()) {
    const { hostname, port } = new URL(url);
    if (urls.indexOf(url) < index) yield `The app at ${addressOf(url)} is listed twice, and would answer twice.`;
    // NoneBot's default port is ours too, and the relay would take the place of each account's client.
    if (port === `${settings.port}` && ownHosts.includes(hostname)) {
      yield `${addressOf(url)} is Oxherd's own address. Move the app to another port, or set OXHERD_PORT to another.`;
    }
  }
}
