import { z } from "zod";
import { isUserId, type UserId } from "#chat";

export const accessSettings = {
  owners: z
    .array(z.string().refine((id): id is UserId => isUserId(id), "Write each owner with their platform, as qq:12345"))
    .default([])
    .describe("The people who have every permission, such as `qq:12345` or `tg:42`. Unset: nobody."),
};

export type AccessSettings = z.infer<z.ZodObject<typeof accessSettings>>;
