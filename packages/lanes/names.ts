import { z } from "zod";
import { LANES, type Lane } from "./task.ts";

/** Pallas-Bot's older, finer lanes, which its plugins still name. */
const ALIASES = {
  command_exact: "command",
  command_regex: "command",
  passive_light: "chat",
  passive_db: "storage",
  passive_ai: "remote",
  passive_http: "remote",
  passive_render: "remote",
} as const satisfies Record<string, Lane>;

/** A lane, or Pallas-Bot's name for one. */
export type LaneName = Lane | keyof typeof ALIASES;

const isAlias = (name: unknown): name is keyof typeof ALIASES =>
  typeof name === "string" && Object.hasOwn(ALIASES, name);

export const laneName = z.preprocess((name: LaneName) => (isAlias(name) ? ALIASES[name] : name), z.enum(LANES));
