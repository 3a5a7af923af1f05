import { type Action, ActionError } from "#chat";
import { parseFrame } from "#onebot";

// The standard's code for a bad request, and NapCat's and LLBot's for an action that failed.
const BAD_REQUEST = 1400;
const FAILED = 1200;

export type Perform = (action: Action<"raw">) => Promise<unknown>;

/** Carries out the action in an app's frame, and gives the frame that answers it. Never rejects. */
export async function answer(frame: Buffer, perform: Perform): Promise<string> {
  let echo: string | undefined;
  let response: object;
  try {
    const request = parseFrame(frame);
    echo = echoOf(request.echo, frame);
    const data = await perform(actionOf(request));
    response = data === undefined ? { status: "async", retcode: 1, data: null } : { status: "ok", retcode: 0, data };
  } catch (error) {
    response = failureOf(error as Error);
  }
  const json = JSON.stringify({ ...response, echo: undefined });
  return echo === undefined ? json : `${json.slice(0, -1)},"echo":${echo}}`;
}

function actionOf({ action, params }: Readonly<Record<string, unknown>>): Action<"raw"> {
  if (typeof action !== "string" || action === "") throw new TypeError("it names no action");
  if (typeof (params ?? {}) !== "object" || Array.isArray(params)) throw new TypeError("its params are not an object");
  return { type: "raw", name: action, params: { ...(params as object) } };
}

/** The client's own response, if the failure goes back to one. Otherwise what a client would say. */
function failureOf(error: Error): object {
  for (let cause: unknown = error; cause instanceof Object; cause = (cause as Error).cause) {
    if ("response" in cause) return cause.response as object;
  }
  const isAction = error instanceof ActionError;
  const message = isAction ? error.message : `The frame cannot be read: ${error.message}.`;
  const retcode = isAction && error.code !== "invalid" ? FAILED : BAD_REQUEST;
  return { status: "failed", retcode, data: null, message, wording: message };
}

const STRING_OR_MARK = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]/g;

/** An echo as JSON. Parsing rounds a big integer, so one that could hold any is cut from the frame's text. */
function echoOf(echo: unknown, frame: Buffer): string | undefined {
  if (echo === undefined || typeof echo === "string" || Number.isSafeInteger(echo)) return JSON.stringify(echo);
  const json = frame.toString();
  let source: string | undefined;
  let previous = "";
  let start: number | undefined;
  let depth = 0;
  for (const { 0: token, index } of json.matchAll(STRING_OR_MARK)) {
    if (depth === 1 && token === ":") start = JSON.parse(previous) === "echo" ? index + 1 : undefined;
    if (depth === 1 && (token === "," || token === "}") && start) source = json.slice(start, index).trim();
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    previous = token;
  }
  return source;
}
