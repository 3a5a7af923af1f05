import { LRUCache } from "lru-cache";
import type { Accounts } from "#accounts";
import type { AccountId, ChatEvent, ChatId } from "#chat";
import type { InboxCopy } from "#queues";
import type { Subject, Tally, TracedInstruments } from "#telemetry";
import { addresseeOf, isFleetsOwn } from "./addressee.ts";
import { ChoiceRecord } from "./choice-record.ts";
import type { Policy } from "./delivery.ts";
import type { Choice } from "./durable-chooser.ts";

/** Counts and notes what `DurableChooser` has made of each copy, as `Chooser` does for its own. */
export class DurableRecord {
  readonly #accounts: Accounts;
  readonly #instruments: TracedInstruments;
  readonly #record: ChoiceRecord;
  readonly #copies: Tally;
  /** By identity, so that the copies of one event make one decision. */
  readonly #subjects = new LRUCache<string, Subject & { heardBy: AccountId[] }>({ max: 4096 });
  /** A batch's updates are fetched in one millisecond, and must still be listed in their order. */
  readonly #lastHeardAt = new LRUCache<ChatId, number>({ max: 4096 });

  constructor(accounts: Accounts, instruments: TracedInstruments) {
    this.#accounts = accounts;
    this.#instruments = instruments;
    this.#record = new ChoiceRecord(accounts, instruments);
    this.#copies = instruments.metrics.counter(
      "copies_total",
      "Copies of messages, one for each account that heard one",
    );
  }

  /** To be told of a copy once in each process. Only at its very `first` try is it counted. */
  note(copy: InboxCopy, choices: readonly Choice[], planFor: (event: ChatEvent) => Policy, first: boolean): Subject {
    const { event } = copy;
    const subject = this.#subjectOf(copy);
    const choice = choices.find(({ part }) => part !== "fanout");
    if (first && event.kind === "message") this.#copies.add();
    if (first && choice && choice.part !== "active") this.#record.count(event);

    if (isFleetsOwn(event, this.#accounts)) this.#record.fleetsOwn(subject, event);
    else if (choice?.part === "passive") {
      this.#record.unanswerable(subject, addresseeOf(event, this.#accounts), planFor(event));
    } else if (choice) {
      const isResponder = this.#accounts.responderOf(event.chat) === choice.event.account;
      const grounds = choice.named ? "addressee" : isResponder ? "responder" : "admin";
      this.#record.chosen(subject, choice.event, planFor(choice.event), grounds);
    } else if (subject.heardBy.length === 1) {
      this.#instruments.decisions.noteChatter(subject, "dropped", event.account, "left_to_another");
    }
    return subject;
  }

  #subjectOf({ event: { kind, account, chat, user }, identity, receivedAt }: InboxCopy): Subject {
    const { clock } = this.#instruments;
    const fetchedAt = clock.now() - Math.max(0, clock.wall() - receivedAt);
    const firstHeardAt = Math.max(fetchedAt, (this.#lastHeardAt.get(chat) ?? -Infinity) + 0.001);
    const known = identity === undefined ? undefined : this.#subjects.get(identity);
    const subject = known ?? { chat, user, isMessage: kind === "message", firstHeardAt, heardBy: [] as AccountId[] };
    if (!known) this.#lastHeardAt.set(chat, firstHeardAt);
    if (!subject.heardBy.includes(account)) subject.heardBy.push(account);
    if (identity !== undefined) this.#subjects.set(identity, subject);
    return subject;
  }
}
