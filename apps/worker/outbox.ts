import { ActionError } from "#chat";
import type { Outbox } from "#host";

export function telegramOutbox(): Outbox {
  const refuse = (): never => {
    throw new ActionError("no_account", "This fleet has no Telegram bot.");
  };
  return { put: refuse, resultOf: refuse };
}
