import type { ApiError } from "@grammyjs/types";
import { type AccountId, ActionError, type ActionErrorCode, type ChatId, groupChat } from "#chat";

export const invalid = (message: string) => new ActionError("invalid", message);

/** Telegram answered, and said no. */
export class Refusal extends ActionError {
  readonly status: number;
  readonly description: string;
  readonly retryAfterMs: number | undefined;
  /** The supergroup that the group has become. */
  readonly movedTo: ChatId | undefined;

  constructor(account: AccountId, method: string, { error_code, description, parameters }: ApiError) {
    super(actionCodeFor(error_code, description, method), explain(account, method, error_code, description));
    this.status = error_code;
    this.description = description;
    this.retryAfterMs = error_code === 429 ? (Number(parameters?.retry_after) || 1) * 1000 : undefined;
    this.movedTo = parameters?.migrate_to_chat_id ? groupChat("tg", parameters.migrate_to_chat_id) : undefined;
  }
}

/** No answer came from Telegram. The code is `offline` if the request never left, and otherwise `unknown_outcome`. */
export class NoAnswer extends ActionError {
  /** A gateway or Telegram itself answered that it is in trouble. */
  readonly isOutage: boolean;

  constructor(account: AccountId, method: string, why: string, stage: "unsent" | "sent" | "outage") {
    const advice = stage === "unsent" ? " Check the network, and the bot's proxy and API root." : "";
    super(
      stage === "unsent" ? "offline" : "unknown_outcome",
      `${method} of ${account} got no answer: ${why}.${advice}`,
    );
    this.isOutage = stage === "outage";
  }
}

export const saysThat = (error: unknown, words: RegExp) => error instanceof Refusal && words.test(error.description);

// A token that is malformed gets 404, as an unknown method does.
const isWrongToken = (status: number, method: string) => status === 401 || (status === 404 && method === "getMe");

function actionCodeFor(status: number, description: string, method: string): ActionErrorCode {
  if (isWrongToken(status, method)) return "offline";
  if (status === 404) return "unsupported";
  if (status === 403 && /kicked|not a member|chat was deleted/.test(description)) return "not_member";
  return /not enough rights to send text|no rights to send|WRITE_FORBIDDEN/.test(description) ? "muted" : "refused";
}

function explain(account: AccountId, method: string, status: number, description: string): string {
  return isWrongToken(status, method)
    ? `Telegram does not know the token of ${account}. Copy it again from @BotFather, and check the API root.`
    : `Telegram refused ${method} of ${account}: ${description}`;
}
