import { z } from "zod";

export const menuSettings = {
  menuListenSec: z
    .number()
    .min(1)
    .max(86_400)
    .default(180)
    .describe("How long a menu that is shown as numbered text waits for an answer."),
};

export type MenuSettings = z.infer<z.ZodObject<typeof menuSettings>>;
