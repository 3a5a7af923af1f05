import type { ChatMember } from "@grammyjs/types";
import { LRUCache } from "lru-cache";
import type { Accounts } from "#accounts";
import { type AccountId, type ChatId, isGroup, type Role, withoutTopic } from "#chat";
import type { Queues } from "#queues";
import type { Sql } from "#storage";
import type { Instruments } from "#telemetry";
import type { Cancel } from "#time";
import { isPresent, mutedUntilOf, roleOf } from "./members.ts";

/** What Telegram has said of the fleet's bots, and will not say again. */
export type Fact =
  /** Without a username, the token was refused. */
  | { readonly type: "login"; readonly account: AccountId; readonly username?: string }
  /** The bot can write to the chat, once `mutedUntil` has passed. */
  | { readonly type: "in"; readonly account: AccountId; readonly chat: ChatId; role: Role; mutedUntil: number }
  /** It was blocked or removed. */
  | { readonly type: "out"; readonly account: AccountId; readonly chat: ChatId }
  | { readonly type: "moved"; readonly from: ChatId; readonly to: ChatId };

export function standingOf(account: AccountId, chat: ChatId, member: ChatMember): Fact {
  if (!isPresent(member)) return { type: "out", account, chat };
  return { type: "in", account, chat, role: roleOf(member), mutedUntil: mutedUntilOf(member) };
}

const NEWS = "telegram";
/** Changes that come from here are not this process's to tell the others. */
const ORIGIN = "database";
const PAGE = 5000;
/** A bar that is forgotten costs one more refused call. */
const MAX_BARRED = 200_000;

// Writers take turns, so that revisions become visible in order.
const WRITE = `
  with turn as materialized (select pg_advisory_xact_lock(1870161971, 0))
  insert into oxherd.telegram_facts (subject, fact) select key, value from turn, jsonb_each($1)
  on conflict (subject) do update set fact = excluded.fact, revision = excluded.revision`;
const READ = `select fact, revision from oxherd.telegram_facts where revision > $1 order by revision limit ${PAGE}`;

const REFUSED = "select subject from oxherd.telegram_facts where subject = any($1) and not fact ? 'username'";

/** Those of the bots whose token Telegram refused when it was last tried. For a process that does not follow facts. */
export async function refusedBots(sql: Sql, bots: readonly AccountId[]): Promise<Set<AccountId>> {
  return new Set((await sql.query({ text: REFUSED, values: [bots] })).rows.map(({ subject }) => subject));
}

/** Keeps facts in the database, from where they reach `Accounts` in every process. */
export class Facts {
  readonly #ports: { accounts: Accounts; queues: Queues; sql: Sql };
  readonly #bots: ReadonlySet<AccountId>;
  readonly #instruments: Instruments;
  readonly #usernames = new Map<string, AccountId>();
  readonly #barred = new LRUCache<string, true>({ maxSize: MAX_BARRED, sizeCalculation: () => 1 });
  readonly #successors = new Map<ChatId, ChatId>();
  readonly #predecessors = new Map<ChatId, ChatId>();
  #revision = "0";
  #reading: Promise<unknown> = Promise.resolve();
  #nextReading: Promise<void> | undefined;

  constructor(
    bots: ReadonlySet<AccountId>,
    ports: { accounts: Accounts; queues: Queues; sql: Sql },
    instruments: Instruments,
  ) {
    this.#bots = bots;
    this.#ports = ports;
    this.#instruments = instruments;
  }

  /** Follows what other processes record. */
  follow(): Cancel {
    return this.#ports.queues.onNews(NEWS, () => {
      this.refresh().catch((err) => this.#instruments.log.debug({ err }, "The bots' standing could not be read"));
    });
  }

  /** They are in effect here when this resolves. Of two on one subject, the later holds. */
  async record(facts: readonly Fact[]): Promise<void> {
    if (facts.length === 0) return;
    const { sql, queues } = this.#ports;
    const bySubject = Object.fromEntries(facts.map((fact) => [subjectOf(fact), fact]));
    await sql.query({ text: WRITE, values: [JSON.stringify(bySubject)] });
    await Promise.all([queues.announce(NEWS), this.refresh()]);
  }

  /** Takes in all that was recorded before the call. */
  refresh(): Promise<void> {
    this.#nextReading ??= this.#reading.then(() => {
      this.#nextReading = undefined;
      return this.#read();
    });
    this.#reading = this.#nextReading.catch(() => {});
    return this.#nextReading;
  }

  /** Resolves when the news that has come so far is in effect. */
  caughtUp(): Promise<unknown> {
    return this.#reading;
  }

  botNamed(username: string): AccountId | undefined {
    return this.#usernames.get(username);
  }

  isBarred(account: AccountId, chat: ChatId): boolean {
    return this.#barred.size > 0 && this.#barred.has(`${account} ${withoutTopic(chat)}`);
  }

  /** The chat's id now, which is another if it has become a supergroup. */
  current(chat: ChatId): ChatId {
    return this.#successors.get(chat) ?? chat;
  }

  /** The id that the chat had first. */
  original(chat: ChatId): ChatId {
    return this.#predecessors.get(chat) ?? chat;
  }

  async #read(): Promise<void> {
    for (;;) {
      const { rows } = await this.#ports.sql.query({ text: READ, values: [this.#revision] });
      for (const { fact, revision } of rows) {
        if (fact.type === "moved" || this.#bots.has(fact.account)) this.#apply(fact);
        this.#revision = revision;
      }
      if (rows.length < PAGE) return;
    }
  }

  #apply(fact: Fact): void {
    const { accounts } = this.#ports;
    switch (fact.type) {
      case "login":
        if (fact.username) this.#usernames.set(fact.username.toLowerCase(), fact.account);
        accounts.apply({ type: "presence", account: fact.account, online: fact.username !== undefined });
        break;
      case "in": {
        const { account, chat, role, mutedUntil } = fact;
        const mutedForMs = Math.max(0, mutedUntil - this.#instruments.clock.wall());
        this.#barred.delete(`${account} ${chat}`);
        if (isGroup(chat)) accounts.apply({ type: "standing", account, chat, role, mutedForMs }, ORIGIN);
        break;
      }
      case "out":
        this.#barred.set(`${fact.account} ${fact.chat}`, true);
        if (isGroup(fact.chat)) accounts.apply({ type: "left", account: fact.account, chat: fact.chat }, ORIGIN);
        break;
      case "moved":
        // The old id keeps its members, since a job may still name it. What is sent there is redirected.
        this.#successors.set(fact.from, fact.to);
        this.#predecessors.set(fact.to, fact.from);
    }
  }
}

function subjectOf(fact: Fact): string {
  if (fact.type === "moved") return fact.from;
  return fact.type === "login" ? fact.account : `${fact.account} ${fact.chat}`;
}
