import { z } from "zod";
import { accountSettings } from "#accounts";
import { adminSettings } from "#admin";
import { clusterSettings } from "#cluster";
import { dispatchSettings } from "#dispatch";
import { laneSettings } from "#lanes";
import { onebotSettings } from "#onebot";
import { outboundSettings } from "#outbound";
import { storageSettings } from "#storage";
import { telemetrySettings } from "#telemetry";

const processSettings = {
  ...telemetrySettings,
  shutdownTimeoutSec: z
    .number()
    .min(0)
    .default(8)
    .describe("How long a stop waits for running handlers and queued sends."),
};

const shardSettings = {
  shard: z
    .string()
    .regex(/^[\w.-]{1,64}$/, "Use up to 64 letters, digits, dots, dashes and underscores")
    .optional()
    .describe("A worker's name, to which accounts stay assigned across restarts. Unset: its host name and port."),
};

/** Every setting, under its heading in the docs. */
export const SECTIONS = {
  Process: processSettings,
  OneBot: { ...onebotSettings, ...accountSettings },
  Dispatch: dispatchSettings,
  Lanes: laneSettings,
  Sending: outboundSettings,
  Storage: storageSettings,
  Cluster: { ...clusterSettings, ...shardSettings },
  "Admin API": adminSettings,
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
export const isSecret = (key: string): boolean => /(Token|Url)$/.test(key);
