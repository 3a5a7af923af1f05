import { BlockList, isIP } from "node:net";
import { inspect } from "node:util";
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { dialSecrets } from "#onebot";
import { relayProblems, relaySecrets } from "#relay";
import { telegramSecrets } from "#telegram";
import { isSecret, SETTINGS, type Settings, variableOf } from "./settings.ts";
import { allowedBy, fromText } from "./values.ts";

const KEYS = Object.keys(SETTINGS);
const VARIABLES = KEYS.map(variableOf);

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

export function isLoopback(host: string): boolean {
  return host === "localhost" || loopback.check(host, isIP(host) === 6 ? "ipv6" : "ipv4");
}

/** The environment overrides the file, which overrides the defaults. Throws with every wrong setting at once. */
export function resolveSettings(file: Readonly<Record<string, unknown>>, env: NodeJS.ProcessEnv): Settings {
  const problems = Object.keys(file)
    .filter((key) => !KEYS.includes(key))
    .map((key) => `${key} in the config file is not a setting. Did you mean ${closest(key, [...KEYS, "plugins"])}?`);
  const values: Record<string, unknown> = {};
  for (const [key, schema] of Object.entries(SETTINGS)) {
    const text = env[variableOf(key)]?.trim();
    const result = schema.safeParse(text ? fromText(schema, text) : file[key]);
    values[key] = result.data;
    if (result.success) continue;
    const name = text ? variableOf(key) : `${key} in the config file`;
    const shown = isSecret(key) ? "its value" : inspect(text || file[key]);
    const own = result.error.issues.find(({ code }) => code === "custom" || code === "invalid_format");
    // A value that is not shown gives no clue to which of its fields is meant.
    const path = result.error.issues[0]?.path ?? [];
    const place = path.length > 1 ? ` at ${z.core.toDotPath(path)}` : "";
    problems.push(`${name}: ${shown}${place} is not allowed. ${own?.message ?? `It must be ${allowedBy(schema)}`}.`);
  }
  const settings = values as Settings;
  if (problems.length === 0 && !isLoopback(settings.host) && !settings.onebotToken) {
    problems.push(
      `OXHERD_HOST is ${settings.host}, where others can reach the port. Set OXHERD_ONEBOT_TOKEN, and give each client that token.`,
    );
  }
  if (problems.length === 0) problems.push(...relayProblems(settings));
  if (problems.length > 0) throw new Error(problems.join("\n"));
  return settings;
}

/** Only a warning, as Docker and Kubernetes set variables named after a service. */
export function warningsAbout(env: NodeJS.ProcessEnv): string[] {
  return Object.keys(env)
    .filter((name) => name.startsWith("OXHERD_") && !VARIABLES.includes(name))
    .map((name) => `${name} is not a setting. Did you mean ${closest(name, VARIABLES)}?`);
}

/** The tokens and passwords among the settings. */
export function secretsIn(settings: Settings): string[] {
  return Object.entries(settings)
    .filter((entry): entry is [string, string] => /(Token|Url)$/.test(entry[0]) && typeof entry[1] === "string")
    .flatMap(([key, value]) => (key.endsWith("Url") ? value.split(",").map(secretOfUrl) : value))
    .concat(dialSecrets(settings), telegramSecrets(settings), relaySecrets(settings));
}

/** A NATS URL carries a token where the user would be. */
function secretOfUrl(text: string): string {
  const url = URL.parse(text.trim());
  return url?.password || (/^(nats|tls):$/.test(url?.protocol ?? "") && url?.username) || "";
}
