import { z } from "zod";
import { type AccountId, isUserId } from "#chat";
import { plainName, schema } from "#checks";
import { MEDIA_TYPES } from "./input.ts";

const accounts = z.array(z.custom<AccountId>(isUserId, "Expected an account such as tg:123456 or qq:123456"));
const mediaType = z.enum(MEDIA_TYPES);

/** JavaScript lists keys that are numbers first, whatever their order was. */
const ordered = <T extends z.ZodType>(value: T) =>
  z
    .record(z.string(), value)
    .refine((all) => Object.keys(all).length > 0, "Give at least one")
    .refine((all) => Object.keys(all).every((key) => !/^\d+$/.test(key)), "A name cannot be a number");

export const menuDefinition = z.strictObject({
  name: plainName,
  state: schema.default(z.object({})),
  result: schema.default(z.unknown()),
  steps: ordered(z.custom((value) => typeof value === "function", "Expected a function")),
});

const field = z
  .strictObject({
    ask: z.string().min(1),
    optional: z.boolean().optional(),
    text: schema.optional(),
    choices: z.record(z.string(), z.string()).optional(),
    file: z.union([mediaType, z.array(mediaType)]).optional(),
  })
  .refine(
    ({ text, choices, file }) => [text, choices, file].filter(Boolean).length === 1,
    "Give one of text, choices and file",
  );

export const formDefinition = z.strictObject({ name: plainName, fields: ordered(field) });

export const applicationOptions = z.strictObject({
  title: z.string().min(1),
  command: z.string().optional(),
  accounts: accounts.optional(),
  main: z.union([z.boolean(), accounts]).optional(),
});
