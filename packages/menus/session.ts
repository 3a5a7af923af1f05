import { z } from "zod";
import { type AccountId, type ChatId, isUserId, platformOf } from "#chat";

const place = z.object({ step: z.string(), page: z.int().min(0) });

/** One open menu. `trail` holds the steps of it that Back returns through. */
const frame = place.extend({ menu: z.string(), state: z.unknown(), trail: z.array(place) });

/** What the latest showing of the menu expects. This alone decides whether a message is for the menu. */
const shown = z.object({
  account: z.custom<AccountId>(isUserId),
  /** In every button's data, so that a press on any other showing is known for one. */
  token: z.string(),
  /** The buttons' ids, in order. */
  buttons: z.array(z.string()),
  commands: z.array(z.string()),
  text: z.boolean(),
  files: z.array(z.string()),
  /** For numbered text: when it stops listening, in milliseconds since the epoch. */
  until: z.number().optional(),
});

const session = z.object({ stack: z.array(frame).catch([]), shown: shown.optional().catch(undefined) });

export type Frame = z.infer<typeof frame>;
export type Shown = z.infer<typeof shown>;

/** Where one person is in the menus of one chat. */
export type Session = z.infer<typeof session>;

/** Whatever cannot be read counts as never stored. */
export const readSession = (stored: unknown): Session => session.safeParse(stored).data ?? { stack: [] };

export const isNumbered = (chat: ChatId): boolean => platformOf(chat) === "qq";
