import type { Accounts } from "#accounts";
import type { AccountId, ChatId } from "#chat";
import type { Queues } from "#queues";
import type { Sql } from "#storage";
import type { TracedInstruments } from "#telemetry";
import type { BotApi } from "./api.ts";
import type { Facts } from "./facts.ts";
import type { Outbox } from "./outbox.ts";
import type { People } from "./people.ts";
import type { TelegramSettings } from "./settings.ts";

export interface TelegramPorts {
  readonly accounts: Accounts;
  readonly queues: Queues;
  readonly sql: Sql;
  /** Gives a group's access rules to the supergroup that it has become. */
  moveRules?(from: ChatId, to: ChatId): Promise<void>;
}

/** What the bots of one process share. */
export interface Context extends TracedInstruments, TelegramPorts {
  readonly settings: TelegramSettings;
  readonly bots: ReadonlyMap<AccountId, BotApi>;
  readonly facts: Facts;
  readonly people: People;
  readonly outbox: Outbox;
  /** Logs each bot's trouble of one kind once a minute, since it repeats with every try. */
  warn(account: AccountId, message: string, error: unknown): void;
}
