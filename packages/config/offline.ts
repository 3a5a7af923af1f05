import { SETTINGS, type Settings } from "./settings.ts";

/** Whatever names a server, an app or a bot, or lets one in. */
const CONNECTS = /^(nats|relay|telegram|onebot)|(Tokens?|Urls?)$/;

/** The settings for a pipeline that must reach nothing of the real fleet. */
export function withoutConnections(settings: Settings): Settings {
  const reset = Object.entries(SETTINGS).filter(([key]) => CONNECTS.test(key));
  return { ...settings, ...Object.fromEntries(reset.map(([key, schema]) => [key, schema.parse(undefined)])) };
}
