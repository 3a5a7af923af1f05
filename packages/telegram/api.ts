import { randomUUID } from "node:crypto";
import type { ApiError, ApiMethods, ApiResponse, Opts } from "@grammyjs/types";
import type { Dispatcher } from "undici";
import type { AccountId } from "#chat";
import { reasonOf } from "#errors";
import { type Clock, ExpiringMap } from "#time";
import { invalid, NoAnswer, Refusal } from "./errors.ts";
import { type BotSettings, isProxy } from "./settings.ts";

const JSON_HEADERS = { "content-type": "application/json" };
const MAX_ANSWER_BYTES = 32 * 2 ** 20;
/** An upload is given time for this rate. */
const SLOWEST_BYTES_PER_MS = 50;

/** A parameter that is sent as a file. */
export class Upload {
  readonly name: string;
  readonly bytes: Uint8Array;

  constructor(name: string, bytes: Uint8Array) {
    this.name = name;
    this.bytes = bytes;
  }
}

type Method = keyof ApiMethods<Upload>;
type Params<M extends Method> = Opts<Upload>[M];
type Result<M extends Method> = ReturnType<ApiMethods<Upload>[M]>;

interface Bounds {
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

type Request = Pick<Dispatcher.DispatchOptions, "origin" | "path" | "method" | "headers" | "body">;

/**
 * One bot's calls. The token is in every URL, so it goes no further than this class: it is blanked in
 * answers, and calls reject only with an `ActionError` that has no cause.
 */
export class BotApi {
  readonly account: AccountId;
  readonly #token: string;
  readonly #origin: string;
  readonly #root: string;
  readonly #connections: Promise<Dispatcher>;
  readonly #timeoutMs: number;
  readonly #clock: Clock;
  /** Until when a 429 holds, for a chat or else a method. */
  readonly #bans: ExpiringMap<string, true>;

  constructor({ account, token, apiRoot, proxy }: BotSettings, timeoutMs: number, clock: Clock) {
    if (proxy !== undefined && !isProxy(proxy)) {
      throw new Error("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http, https or socks5 URL. Correct or unset it.");
    }
    const { origin, pathname } = new URL(apiRoot);
    this.account = account;
    this.#token = token;
    this.#origin = origin;
    this.#root = pathname.replace(/\/+$/, "");
    // Undici and socks are large, and a fleet without Telegram does without them.
    this.#connections = import("./connections.ts").then(({ connectionsThrough }) => connectionsThrough(proxy));
    this.#timeoutMs = timeoutMs;
    this.#clock = clock;
    this.#bans = new ExpiringMap(clock, 10_000);
  }

  call<M extends Method>(method: M, params: Params<M>, bounds?: Bounds): Promise<Result<M>> {
    return this.callAny(method, params, bounds) as Promise<Result<M>>;
  }

  async callAny(method: string, params: object, { timeoutMs = this.#timeoutMs, signal }: Bounds = {}) {
    const subject = `${"chat_id" in params ? params.chat_id : method}`;
    const bannedMs = this.#bans.leftMs(subject);
    if (bannedMs > 0) throw new Refusal(this.account, method, tooManyRequests(bannedMs));

    const path = `${this.#root}/bot${this.#token}/${method}`;
    const upload = Object.values(params).find((value) => value instanceof Upload);
    const content = upload ? toForm(params) : { headers: JSON_HEADERS, body: JSON.stringify(params) };
    const request = { origin: this.#origin, path, method: "POST", headers: content.headers, body: content.body };
    const allowedMs = timeoutMs + (upload?.bytes.length ?? 0) / SLOWEST_BYTES_PER_MS;
    const { status, body } = await this.#exchange(method, request, MAX_ANSWER_BYTES, allowedMs, signal);
    const answer = parse(this.#hide(body.toString()));
    if (answer?.ok === true) return answer.result;
    if (answer?.ok !== false || !(answer.error_code < 500)) {
      throw new NoAnswer(this.account, method, `the server said ${status}`, "outage");
    }
    const refusal = new Refusal(this.account, method, answer);
    if (refusal.retryAfterMs) this.#bans.set(subject, true, refusal.retryAfterMs);
    throw refusal;
  }

  /** `filePath` is what `getFile` gave. */
  async download(filePath: string, maxBytes: number, timeoutMs: number): Promise<Uint8Array> {
    const path = `${this.#root}/file/bot${this.#token}/${encodeURI(filePath)}`;
    const request = { origin: this.#origin, path, method: "GET" };
    const { status, body } = await this.#exchange("A download", request, maxBytes, timeoutMs);
    if (status === 200) return body;
    if (status >= 500) throw new NoAnswer(this.account, "A download", `the server said ${status}`, "outage");
    throw new Refusal(this.account, "a download", { ok: false, error_code: 400, description: `it answered ${status}` });
  }

  /** Calls in flight fail. */
  async close(): Promise<void> {
    await (await this.#connections).destroy();
  }

  /** Undici's lowest level, which alone tells whether a request had started when it failed. */
  async #exchange(what: string, request: Request, maxBytes: number, timeoutMs: number, signal?: AbortSignal) {
    const connections = await this.#connections;
    return new Promise<{ status: number; body: Buffer }>((resolve, reject) => {
      const chunks: Buffer[] = [];
      let started: Dispatcher.DispatchController | undefined;
      let failure: Error | undefined;
      let status = 0;
      let size = 0;

      const finish = () => {
        cancelDeadline();
        signal?.removeEventListener("abort", onAbort);
      };
      const fail = (error: Error) => {
        if (failure) return;
        failure = error;
        finish();
        reject(error);
        started?.abort(error);
      };
      const giveUp = (why: string) => fail(new NoAnswer(this.account, what, why, started ? "sent" : "unsent"));
      const onAbort = () => giveUp("it was called off");
      const cancelDeadline = this.#clock.after(timeoutMs, () => giveUp(`${Math.round(timeoutMs / 1000)} s passed`));
      if (signal?.aborted) return onAbort();
      signal?.addEventListener("abort", onAbort);

      connections.dispatch(request, {
        onRequestStart: (controller) => {
          started = controller;
          if (failure) controller.abort(failure);
        },
        onResponseStart: (_, statusCode) => {
          status = statusCode;
        },
        onResponseData: (_, chunk) => {
          size += chunk.length;
          if (size <= maxBytes) chunks.push(chunk);
          else fail(invalid(`Telegram's answer is larger than the limit of ${maxBytes} bytes.`));
        },
        onResponseEnd: () => {
          finish();
          resolve({ status, body: Buffer.concat(chunks) });
        },
        onResponseError: (_, error) => giveUp(this.#hide(reasonOf(error))),
      });
    });
  }

  /** Keeps the length, on which a message's entities rest. */
  #hide(text: string): string {
    return text.replaceAll(this.#token, (token) => "*".repeat(token.length));
  }
}

function tooManyRequests(ms: number): ApiError {
  const description = `Too Many Requests: retry after ${Math.ceil(ms / 1000)}`;
  return { ok: false, error_code: 429, description, parameters: { retry_after: ms / 1000 } };
}

function parse(text: string): ApiResponse<unknown> | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Not `FormData`, which turns each line break of a caption into two characters and so shifts its entities. */
function toForm(params: object): Pick<Request, "headers" | "body"> {
  const boundary = randomUUID();
  const chunks: Uint8Array[] = [];
  for (const [key, value] of Object.entries(params)) {
    if (value === undefined) continue;
    const isFile = value instanceof Upload;
    const filename = isFile ? `; filename="${value.name.replace(/["\\\p{Cc}]/gu, "_")}"` : "";
    chunks.push(
      Buffer.from(`--${boundary}\r\ncontent-disposition: form-data; name="${key}"${filename}\r\n\r\n`),
      isFile ? value.bytes : Buffer.from(typeof value === "string" ? value : JSON.stringify(value)),
      Buffer.from("\r\n"),
    );
  }
  const body = Buffer.concat([...chunks, Buffer.from(`--${boundary}--\r\n`)]);
  return { headers: { "content-type": `multipart/form-data; boundary=${boundary}` }, body };
}
