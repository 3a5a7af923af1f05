import type { Command, Step } from "#admin";
import { Store } from "./store.ts";

const KEY = "oxherd.token";
const TIMEOUT_MS = 8000;

export const token = new Store(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY));
/** Whether the last sign-out was the server's doing. */
export const tokenRefused = new Store(false);

export function signIn(given: string, remember = false): void {
  (remember ? localStorage : sessionStorage).setItem(KEY, given);
  token.set(given);
}

export function signOut(refused = false): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
  tokenRefused.set(refused);
  token.set(null);
}

/** The token leaves the address bar at once, so that it is not bookmarked or shown. */
export function takeTokenFromLink(): void {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  history.replaceState(null, "", location.pathname);
  signIn(given);
}

/** The server said no, as opposed to not answering. */
export class Refusal extends Error {}

async function request(path: string, body?: object, signal: AbortSignal | null = AbortSignal.timeout(TIMEOUT_MS)) {
  const sent = token.value ?? "";
  const response = await fetch(`api/${path}`, {
    signal,
    // A header cannot hold other characters, and such a token is then refused like any wrong one.
    headers: { Authorization: `Bearer ${sent.replace(/[^ -~]/g, "?")}` },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  });
  if (response.ok) return response;
  if (response.status === 401 && token.value === sent) signOut(true);
  const answer = await response.json().catch(() => undefined);
  throw answer?.error ? new Refusal(answer.error) : new Error(`HTTP ${response.status}`);
}

/** With a body, it is a POST. */
export const ask = async <T>(path: string, body?: object): Promise<T> => (await request(path, body)).json();

export async function picture(path: string): Promise<string> {
  const reader = new FileReader();
  reader.readAsDataURL(await (await request(path)).blob());
  return new Promise((resolve) => reader.addEventListener("loadend", () => resolve(String(reader.result))));
}

/** A command's progress. The hub works for as long as this is read. */
export async function* stepsOf(command: Command): AsyncGenerator<Step> {
  const reader = (await request("commands", command, null)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}
