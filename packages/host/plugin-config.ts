import { closest } from "fastest-levenshtein";
import { z } from "zod";
import type { PluginDefinition } from "./api.ts";

/** What a plugin's `setup` is given. Errors name every wrong field and quote no value, as it may be a key. */
export function configOf({ name, config: fields = {} }: PluginDefinition, given: unknown = {}) {
  const { data, error } = z.strictObject(fields).safeParse(given);
  if (!error) return data;
  const known = Object.keys(fields);
  const problems = error.issues.flatMap((issue) => {
    if (issue.code !== "unrecognized_keys" || issue.path.length > 0) {
      return `${z.core.toDotPath(issue.path) || "config"}: ${issue.message}`;
    }
    const advice = (key: string) => (known.length > 0 ? `Did you mean ${closest(key, known)}?` : "It takes none.");
    return issue.keys.map((key) => `${key}: There is no such field. ${advice(key)}`);
  });
  const heading = `The config of the plugin "${name}" is wrong. In plugins, it is listed as [plugin, { … }].`;
  throw new TypeError([heading, ...problems].join("\n  "));
}
