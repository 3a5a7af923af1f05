import { isIP } from "node:net";
import { z } from "zod";
import { accessSettings } from "#access";
import { accountSettings } from "#accounts";
import { adminSettings, monitorSettings, shardName } from "#admin";
import { clusterSettings } from "#cluster";
import { dispatchSettings } from "#dispatch";
import { languageSettings } from "#i18n";
import { jobSettings } from "#jobs";
import { laneSettings } from "#lanes";
import { menuSettings } from "#menus";
import { onebotSettings } from "#onebot";
import { outboundSettings } from "#outbound";
import { queueSettings } from "#queues";
import { relaySettings } from "#relay";
import { skillSettings } from "#skills";
import { storageSettings } from "#storage";
import { telegramSettings } from "#telegram";
import { telemetrySettings } from "#telemetry";

const processSettings = {
  ...telemetrySettings,
  shutdownTimeoutSec: z
    .number()
    .min(0)
    .default(8)
    .describe("How long a stop waits for running handlers and queued sends."),
};

function isAddress(text: string): boolean {
  const [, v6, v4, port] = /^(?:\[(.+)]|([\d.]+)):([1-9]\d*)$/.exec(text) ?? [];
  return isIP(v6 ?? v4 ?? text) !== 0 && Number(port ?? 0) <= 65_535;
}

const shardSettings = {
  shard: shardName
    .optional()
    .describe("A worker's name, to which accounts stay assigned across restarts. Unset: its host name and port."),
  shardCapacity: z.int().min(1).default(1000).describe("The most accounts that the hub places on this worker."),
  workerAddress: z
    .string()
    .refine(isAddress, "Give an IP address, with or without a port: 10.0.0.5, 10.0.0.5:8080 or [fd00::5]:8080")
    .optional()
    .describe("Where the front door reaches this worker: an IP, or IP:port. Unset: its own address and port."),
  hubStartGraceSec: z
    .number()
    .min(0)
    .default(15)
    .describe("For this long after the first worker starts, an account waits for its own shard."),
  hubAwaitedShards: z.array(shardName).default([]).describe("The only shards that are waited for so. Empty: any."),
};

/** Every setting, under its heading in the docs. */
export const SECTIONS = {
  Process: processSettings,
  OneBot: { ...onebotSettings, ...accountSettings },
  Relay: relaySettings,
  Telegram: telegramSettings,
  Dispatch: dispatchSettings,
  "Menus and languages": { ...menuSettings, ...languageSettings },
  Access: accessSettings,
  Lanes: laneSettings,
  Skills: skillSettings,
  Sending: outboundSettings,
  Storage: storageSettings,
  Queues: queueSettings,
  Jobs: jobSettings,
  Cluster: { ...clusterSettings, ...shardSettings },
  "Admin API": adminSettings,
  Monitoring: monitorSettings,
};

type Merged<Union> = (Union extends unknown ? (part: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
type Shape = Merged<(typeof SECTIONS)[keyof typeof SECTIONS]>;

export const SETTINGS: Readonly<Record<string, z.ZodType>> = Object.assign({}, ...Object.values(SECTIONS));

export type Settings = z.output<z.ZodObject<Shape>>;
export type SettingsInput = z.input<z.ZodObject<Shape>>;

export const variableOf = (key: string): string => `OXHERD_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`;

/** Settings whose values must not be shown. A URL can hold a password. */
export const isSecret = (key: string): boolean => /(Tokens?|Urls?|Bots|Dials|Upstreams|ApiRoot)$/.test(key);
