import { z } from "zod";
import { type AccountId, isUserId } from "#chat";

export const accountSettings = {
  fleetAccounts: z
    .array(
      z.string().refine((id): id is AccountId => isUserId(id), "Write each account with its platform, as qq:12345"),
    )
    .default([])
    .describe("Accounts whose messages trigger nothing even if they never connect, such as `qq:12345`."),
};
