import { z } from "#sdk";

interface Endpoint {
  readonly baseUrl: string;
  readonly apiKey?: string | undefined;
  readonly model: string;
  /** More fields for the request's body. */
  readonly params: Readonly<Record<string, unknown>>;
}

export interface Turn {
  readonly role: "system" | "user" | "assistant";
  readonly content: string;
}

const MAX_RESPONSE_BYTES = 1024 * 1024;

const completion = z.object({ choices: z.array(z.object({ message: z.object({ content: z.string() }) })) });

const HINTS: Record<number, string> = {
  401: " Check apiKey.",
  403: " Check apiKey.",
  404: " Check model, and baseUrl, which usually ends in /v1.",
};

/** It never quotes the response, in which some endpoints repeat the key. */
class ModelError extends Error {
  readonly status: number;

  constructor(model: string, status: number, what: string) {
    super(`The endpoint for "${model}" ${what}`);
    this.status = status;
  }
}

/** False when the endpoint is well, and has only refused this one question. */
export const isOutage = (error: unknown): boolean =>
  !(error instanceof ModelError && [200, 400, 413, 422].includes(error.status));

/** One chat completion. */
export async function complete(endpoint: Endpoint, messages: readonly Turn[], signal: AbortSignal): Promise<string> {
  const { baseUrl, apiKey, model, params } = endpoint;
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/\/*$/, "/chat/completions");
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
    body: JSON.stringify({ ...params, model, messages, stream: false }),
    // A chat's messages go where the operator said, and nowhere else.
    redirect: "manual",
    signal,
  });
  if (!response.ok) {
    await response.body?.cancel();
    throw new ModelError(model, response.status, `answered ${response.status}.${HINTS[response.status] ?? ""}`);
  }
  const content = completion.safeParse(await jsonOf(response)).data?.choices[0]?.message.content;
  // Some servers leave a model's reasoning in front of its answer.
  const answer = content?.replace(/^\s*<think>[\s\S]*?(<\/think>|$)/, "").trim();
  if (!answer) throw new ModelError(model, response.status, "gave no answer in the form of a chat completion.");
  return answer;
}

/** Undefined if it is too large, or not JSON. */
async function jsonOf({ body }: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_RESPONSE_BYTES) return undefined;
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}
