import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import pLimit from "p-limit";
import { useAgent } from "request-filtering-agent";
import { ActionError } from "#chat";
import type { Clock } from "#time";
import { invalid } from "./segments-out.ts";
import type { OneBotSettings } from "./settings.ts";
import { MIB } from "./wire.ts";

export const MAX_RUNNING = 8;
export const MAX_WAITING = 256;
const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** Proxies in fake-IP mode resolve every public name into this range. */
const FAKE_IP_RANGE = "198.18.0.0/15";

export class TooLarge extends ActionError {}

interface SizeLimit {
  /** Throws if `bytes` is too many. */
  check(bytes: number): void;
}

/** Fetches URLs that others chose, so each is limited in size and time, and kept out of the local network. */
export class Downloads {
  readonly #settings: OneBotSettings;
  readonly #clock: Clock;
  readonly #turn = pLimit(MAX_RUNNING);
  readonly #underWay = new Set<AbortController>();

  constructor(settings: OneBotSettings, clock: Clock) {
    this.#settings = settings;
    this.#clock = clock;
  }

  /** A caller can lower the configured limit, but not raise it. */
  limitFor(maxBytes = Infinity): SizeLimit {
    const configured = this.#settings.downloadMaxMib * MIB;
    const [limit, source] = maxBytes < configured ? [maxBytes, "maxBytes"] : [configured, "OXHERD_DOWNLOAD_MAX_MIB"];
    return {
      check(bytes) {
        if (bytes <= limit) return;
        throw new TooLarge("invalid", `This media is larger than the limit of ${limit} bytes (${source}).`);
      },
    };
  }

  /** Rejects only with an `ActionError`. */
  async get(url: string, limit: SizeLimit): Promise<Buffer> {
    if (this.#underWay.size >= MAX_RUNNING + MAX_WAITING) {
      throw new ActionError("queue_full", `${MAX_WAITING} downloads are already waiting. Try again later.`);
    }
    const { downloadTimeoutSec } = this.#settings;
    const abort = new AbortController();
    const cancel = this.#clock.after(downloadTimeoutSec * 1000, () =>
      abort.abort(new Error(`it took over ${downloadTimeoutSec} s (OXHERD_DOWNLOAD_TIMEOUT_SEC)`)),
    );
    this.#underWay.add(abort);
    try {
      return await this.#turn(async () => read(await this.#open(url, abort.signal), limit));
    } catch (error) {
      throw explain(abort.signal.reason ?? error);
    } finally {
      cancel();
      this.#underWay.delete(abort);
    }
  }

  close(): void {
    for (const abort of this.#underWay) abort.abort(new Error("Oxherd is stopping"));
  }

  async #open(first: string, signal: AbortSignal): Promise<IncomingMessage> {
    const guard = { allowPrivateIPAddress: this.#settings.downloadAllowPrivate, allowIPAddressList: [FAKE_IP_RANGE] };
    let url = webUrl(first);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      signal.throwIfAborted();
      const { get } = url.protocol === "https:" ? https : http;
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        get(url, { agent: useAgent(url.href, guard), signal }, resolve).on("error", reject);
      });
      const { statusCode = 0, headers } = response;
      if (statusCode === 200) return response;
      response.destroy();
      if (!REDIRECTS.has(statusCode) || !headers.location) throw new Error(`${url.host} answered ${statusCode}`);
      url = webUrl(headers.location, url.href);
    }
    throw new Error(`it was redirected more than ${MAX_REDIRECTS} times`);
  }
}

function webUrl(text: string, base?: string): URL {
  const url = URL.parse(text, base);
  if (url?.protocol !== "http:" && url?.protocol !== "https:") throw invalid("Only http(s) URLs can be downloaded.");
  return url;
}

async function read(response: IncomingMessage, limit: SizeLimit): Promise<Buffer> {
  try {
    limit.check(Number(response.headers["content-length"] ?? 0));
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response) {
      size += chunk.length;
      limit.check(size);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks, size);
  } finally {
    response.destroy();
  }
}

function explain(cause: Error): ActionError {
  if (cause instanceof ActionError) return cause;
  // The guard's errors have no code.
  if (cause.message.includes("is not allowed")) {
    const advice = "If your client serves media from there, set OXHERD_DOWNLOAD_ALLOW_PRIVATE=true.";
    return new ActionError("invalid", `This media is at a loopback or private address. ${advice}`, { cause });
  }
  return new ActionError("refused", `The download failed: ${cause.message}.`, { cause });
}
