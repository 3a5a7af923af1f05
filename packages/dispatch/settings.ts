import { z } from "zod";

export const dispatchSettings = {
  commandPrefixes: z
    .array(z.string().regex(/^(?!\s)/, "A command prefix cannot start with a space"))
    .default(["/"])
    .describe('What a command starts with. "" allows a command with no prefix.'),
  nicknames: z
    .array(z.string().trim().min(1))
    .default([])
    .describe("Names by which a message can address the bot, at its start."),
  matcherDispatchEnabled: z
    .boolean()
    .default(true)
    .describe("Off: try every matcher on every message, with no index and no prefilter."),
  routeIndexEnabled: z
    .boolean()
    .default(true)
    .describe("Off: try every matcher but the regexes that the prefilter rules out."),
  routeIndexStrict: z
    .boolean()
    .default(false)
    .describe("On: an unknown command is not offered to predicates that are indexed by their usage line."),
};

export type DispatchSettings = z.infer<z.ZodObject<typeof dispatchSettings>>;

/** Never empty: no prefixes at all means that commands need none. */
export const prefixesOf = ({ commandPrefixes }: Pick<DispatchSettings, "commandPrefixes">): readonly string[] =>
  commandPrefixes.length > 0 ? commandPrefixes : [""];
