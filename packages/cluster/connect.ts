import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type ConnectionOptions, connect, credsAuthenticator, type NatsConnection, type NatsError } from "nats";
import { codeOf } from "#errors";
import { type Instruments, throttle } from "#telemetry";
import type { ClusterSettings } from "./settings.ts";

const REDIAL_MS = 250;
/** A server that is not up yet. Anything else, such as a wrong password or certificate, will not mend itself. */
const NOT_UP = /^(CONNECTION_REFUSED|TIMEOUT|DISCONNECT|ENOTFOUND|EAI_AGAIN|ECONNRESET|EHOSTUNREACH|ENETUNREACH)$/;
/** JetStream has no leader yet. */
const TEMPORARILY_UNAVAILABLE = 10_008;
/** Of several processes that make a bucket at once, some are refused. A refusal that repeats is meant. */
const MAX_REFUSALS = 8;

/** The client ignores credentials and the `tls:` scheme in a URL, so they are turned into its options here. */
export function connectionOptions(settings: ClusterSettings): ConnectionOptions & { servers: string[] } {
  const { natsUrl, natsCredsFile, natsCaFile: caFile, natsCertFile: certFile, natsKeyFile: keyFile } = settings;
  if (!natsUrl) throw new Error("Set OXHERD_NATS_URL, such as nats://127.0.0.1:4222, or use `oxherd cluster`.");
  const urls = natsUrl.split(",").map((text) => {
    const url = URL.parse(text.trim());
    if (url?.hostname && /^(nats|tls):$/.test(url.protocol) && url.pathname.length <= 1 && !url.search && !url.hash) {
      return url;
    }
    throw new Error(
      "OXHERD_NATS_URL must look like nats://user:password@host:4222 or tls://host:4222, " +
        "with any , / ? # or @ in the password percent-encoded.",
    );
  });
  const { username = "", password = "" } = urls.find((url) => url.username) ?? {};
  const [user, pass] = [username, password].map(decodeURIComponent);
  const secure = caFile || certFile || urls.some(({ protocol }) => protocol === "tls:");
  return {
    servers: urls.map(({ host }) => host),
    ...(pass ? { user, pass } : user ? { token: user } : {}),
    ...(natsCredsFile && { authenticator: credsAuthenticator(readFileSync(natsCredsFile)) }),
    ...(secure && { tls: { caFile, certFile, keyFile } }),
    name: `oxherd ${settings.fleetName}`,
    maxReconnectAttempts: -1,
    reconnectTimeWait: REDIAL_MS,
    ignoreAuthErrorAbort: true,
    timeout: 3000,
    // A link that is cut without a word is redialled after two of these.
    pingInterval: 5000,
    // Otherwise the client captures a stack for every request.
    noAsyncTraces: true,
  };
}

/** For a check, which must fail rather than wait. */
export const connectOnce = (settings: ClusterSettings): Promise<NatsConnection> =>
  connect({ ...connectionOptions(settings), reconnect: false });

/** Waits for as long as NATS is not up, since a cluster's parts start in any order. */
export async function connectToNats(settings: ClusterSettings, { clock, log }: Instruments): Promise<NatsConnection> {
  const options = connectionOptions(settings);
  const mayLog = throttle(clock, 10_000);
  for (;;) {
    try {
      return await connect(options);
    } catch (cause) {
      if (!NOT_UP.test(`${codeOf(cause)}`)) {
        throw new Error(`Cannot connect to NATS at ${options.servers}. Check OXHERD_NATS_URL and its files.`, {
          cause,
        });
      }
      if (mayLog("waiting")) log.warn(`Waiting for NATS at ${options.servers}`);
      await sleep(REDIAL_MS);
    }
  }
}

/** Repeats `open` while JetStream is away or busy. Rejects if it is off, or keeps refusing. */
export async function whenStoreAnswers(
  nats: NatsConnection,
  open: () => Promise<void>,
  { clock, log }: Instruments,
): Promise<void> {
  const mayLog = throttle(clock, 10_000);
  for (let refusals = 0; ; await sleep(REDIAL_MS)) {
    try {
      return await open();
    } catch (cause) {
      if (nats.info && !nats.info.jetstream) {
        throw new Error("NATS cannot keep claims. Start nats-server with JetStream (-js) and a store folder.");
      }
      const refusal = (cause as NatsError).api_error;
      if (refusal && refusal.err_code !== TEMPORARILY_UNAVAILABLE) {
        if (++refusals < MAX_REFUSALS) continue;
        throw new Error("NATS refuses to keep claims. Check its JetStream limits and OXHERD_NATS_REPLICAS.", { cause });
      }
      if (mayLog("waiting")) log.warn(`Waiting for JetStream in NATS: ${cause}`);
    }
  }
}
