import pino, { type DestinationStream, type Logger } from "pino";
import { inertJson, plain } from "./inert.ts";
import { forgivingOutput } from "./output.ts";
import type { TelemetrySettings } from "./settings.ts";

// A shorter one would also match ordinary words and numbers.
const SHORTEST_SECRET = 6;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** Readable on a terminal and JSON otherwise. `secrets` are blanked wherever they appear, whoever logs them. */
export async function createLogger(settings: TelemetrySettings, secrets: readonly string[]): Promise<Logger> {
  const hidden = secrets.filter((s) => s.length >= SHORTEST_SECRET).map((s) => JSON.stringify(s).slice(1, -1));
  const hide = (text: string) => hidden.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text);
  // Only inside strings: a token such as 123456 also turns up in timestamps, and the line must stay JSON.
  const discreet = (line: string) => (hide(line) === line ? line : line.replace(JSON_STRING, hide));
  // JSON reaches terminals too, as through `docker logs`.
  const inert = process.stdout.isTTY ? withPlainStrings : inertJson;
  const streamWrite = (line: string) => inert(discreet(line));
  const destination = process.stdout.isTTY
    ? await terminal()
    : forgivingOutput((lost, { message }) => log.error(`${lost} lines of this log were lost: ${message}`));
  const log: Logger = pino({ level: settings.logLevel, hooks: { streamWrite } }, destination);
  return log;
}

/** For a line that is parsed again before it is shown, which undoes escapes. */
const withPlainStrings = (line: string) => line.replace(JSON_STRING, (text) => JSON.stringify(plain(JSON.parse(text))));

async function terminal(): Promise<DestinationStream> {
  const { default: pretty } = await import("pino-pretty");
  // Through `process.stdout`, as a Windows console garbles UTF-8 written to its descriptor.
  return pretty({
    destination: process.stdout,
    ignore: "pid,hostname",
    translateTime: "SYS:HH:MM:ss",
    singleLine: true,
  });
}
