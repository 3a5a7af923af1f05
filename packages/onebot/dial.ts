import { WebSocket } from "ws";
import { type Cancel, redial } from "#time";
import { socketOptions } from "./connection.ts";
import type { Context } from "./context.ts";
import type { OneBotSettings } from "./settings.ts";
import type { Version } from "./wire.ts";

const BACKOFF = { firstMs: 1000, mostMs: 10_000 };
const HANDSHAKE_TIMEOUT_MS = 10_000;

/** A client that listens, and that Oxherd dials: OneBot's forward WebSocket. */
export interface Dial {
  /** Its URL without any token, by which the log and the cluster know it. */
  readonly name: string;
  readonly url: string;
  readonly token: string | undefined;
  readonly version: Version;
}

/** Every client to dial, once. An entry of `onebotDials` wins over its bare URL. */
export function dialsIn(settings: OneBotSettings): Dial[] {
  const dials = new Map<string, Dial>();
  for (const { url, token, version = settings.onebotDialVersion } of listed(settings)) {
    const bare = new URL(url);
    const inUrl = bare.searchParams.get("access_token");
    bare.searchParams.delete("access_token");
    const name = bare.href;
    dials.set(name, {
      name,
      url,
      token: token ?? (inUrl ? undefined : settings.onebotDialToken),
      version: version as Version,
    });
  }
  return [...dials.values()];
}

/** What the log must hide: the dials' own tokens, and those in their URLs, both as written and as meant. */
export function dialSecrets(settings: OneBotSettings): string[] {
  return listed(settings)
    .flatMap(({ url, token }) => [
      token,
      /[?&]access_token=([^&]+)/.exec(url)?.[1],
      new URL(url).searchParams.get("access_token"),
    ])
    .filter((secret): secret is string => Boolean(secret));
}

function listed({ onebotDialUrls, onebotDials }: OneBotSettings): OneBotSettings["onebotDials"] {
  return [...onebotDialUrls.map((url) => ({ url })), ...onebotDials];
}

/** Dials, and gives each socket that opens to `serve`, until the result is called. */
export function keepDialling({ name, url, token }: Dial, serve: (socket: WebSocket) => void, context: Context): Cancel {
  const { clock, metrics, settings } = context;
  const failures = metrics.counter("onebot_dial_failures_total", "Dials of OneBot clients that failed");
  const headers = token === undefined ? {} : { Authorization: `Bearer ${token}` };

  return redial(clock, BACKOFF, (signal) => {
    const socket = new WebSocket(url, { ...socketOptions(settings), headers, handshakeTimeout: HANDSHAKE_TIMEOUT_MS });
    const hangUp = () => socket.close();
    const failed = ({ message, code }: NodeJS.ErrnoException) => {
      if (signal.aborted) return;
      const advice = /\b40[13]$/.test(message) ? "Check its token" : "Check its URL, and that it is running";
      failures.add();
      context.warn(`dial ${name}`, { client: name }, `Cannot dial a OneBot client (${message || code}). ${advice}.`);
    };
    signal.addEventListener("abort", hangUp);
    socket.on("error", failed).once("open", () => serve(socket.off("error", failed)));
    return new Promise((closed) => socket.once("close", closed)).then(() =>
      signal.removeEventListener("abort", hangUp),
    );
  });
}
