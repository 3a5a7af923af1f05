import type { ChatId } from "#chat";
import type { StateStore } from "#storage";
import { type Instruments, throttle } from "#telemetry";
import { type Cancel, every } from "#time";
import { AccessError, type AccessRule, checkRule, keyOf, ruleSchema } from "./rule.ts";
import { Rulebook } from "./rulebook.ts";

const ROWS = { plugin: "oxherd", name: "access", scope: "" };
const POLL_MS = 400;
const MAX_RULES = 20_000;
/** So that the admins of one group cannot use up the fleet's. */
const MAX_RULES_OF_CHAT = 500;
/** Anybody can be the admin of many groups, and must not leave the owners without room for a block. */
const KEPT_FOR_FLEET = 1000;

const rowOf = (rule: AccessRule) => ({ ...ROWS, scope: keyOf(rule) });

type Store = Pick<StateStore, "update" | "latest" | "digest">;

/**
 * The rules in the database, one to a row, and their mirror in memory. Changes are found by asking the database and not
 * announced, so there is no announcement to miss, and a process that has no NATS follows like any other.
 */
export class StoredRules {
  /** As last read. While the database is away it stays as it is. */
  book = new Rulebook([]);
  readonly #store: Store;
  readonly #instruments: Instruments;
  #digest: string | undefined;
  #reading: Promise<void> = Promise.resolve();
  #nextReading: Promise<void> | undefined;

  constructor(store: Store, instruments: Instruments) {
    this.#store = store;
    this.#instruments = instruments;
  }

  /** Resolves when the mirror has all that was stored before the call. */
  refresh(): Promise<void> {
    const read = () => {
      this.#nextReading = undefined;
      this.#reading = this.#read();
      return this.#reading;
    };
    this.#nextReading ??= this.#reading.then(read, read);
    return this.#nextReading;
  }

  /** Keeps up with what other processes store. */
  follow(): Cancel {
    const { clock, log } = this.#instruments;
    const mayLog = throttle(clock, 60_000);
    const warn = (err: unknown) =>
      mayLog("read") && log.warn({ err }, "Access rules cannot be read. The last ones hold");
    return every(clock, POLL_MS, () => this.#nextReading ?? this.refresh().catch(warn));
  }

  async add(given: unknown): Promise<void> {
    const rule = checkRule(given);
    await this.refresh();
    this.#demandRoom(rule);
    await this.#write(rule, rule);
    if (rule.type !== "plugin" || rule.on || rule.chat || rule.account) return;
    // Off everywhere must stop it, whatever a group's admin had turned on before.
    const outdated = this.book.rules.filter(
      (other) => other.type === "plugin" && other.plugin === rule.plugin && other.on,
    );
    for (const other of outdated) await this.#store.update(rowOf(other), () => undefined);
    await this.refresh();
  }

  /** False when there was no such rule. A plugin's rule is removed whether it says on or off. */
  async remove(given: unknown): Promise<boolean> {
    return this.#write(checkRule(given), undefined);
  }

  /** For a chat whose id has changed. What the new id has already stays, and doing it again is harmless. */
  async move(from: ChatId, to: ChatId): Promise<void> {
    await this.refresh();
    for (const rule of this.book.rules.filter(({ chat }) => chat === from)) {
      const moved = { ...rule, chat: to };
      await this.#store.update(rowOf(moved), (stored) => stored ?? moved);
      await this.#store.update(rowOf(rule), () => undefined);
    }
    await this.refresh();
  }

  async #write(rule: AccessRule, value: AccessRule | undefined): Promise<boolean> {
    let existed = false;
    await this.#store.update(rowOf(rule), (stored) => {
      existed = stored !== undefined;
      return value;
    });
    await this.refresh();
    return existed;
  }

  async #read(): Promise<void> {
    // The digest first: a change between the two is then read again, and not missed.
    const digest = await this.#store.digest(ROWS);
    if (digest === this.#digest) return;
    // Processes that add at the same moment can pass the limit by a few.
    const rows = await this.#store.latest(ROWS, 2 * MAX_RULES);
    // During an upgrade, a newer process may store a kind of rule that this one does not know.
    this.book = new Rulebook(rows.flatMap(({ value }) => ruleSchema.safeParse(value).data ?? []).reverse());
    this.#digest = digest;
  }

  #demandRoom(rule: AccessRule): void {
    const key = keyOf(rule);
    const { rules } = this.book;
    const ofChat = rules.filter(({ chat }) => chat === rule.chat);
    if (ofChat.some((other) => keyOf(other) === key)) return;
    if (rules.length >= MAX_RULES - (rule.chat ? KEPT_FOR_FLEET : 0)) {
      throw new AccessError("rules_full", `The fleet already has ${rules.length} access rules. Remove some.`);
    }
    if (rule.chat && ofChat.length >= MAX_RULES_OF_CHAT) {
      throw new AccessError("rules_full", `${rule.chat} already has ${MAX_RULES_OF_CHAT} access rules. Remove some.`);
    }
  }
}
