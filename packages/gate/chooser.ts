import Denque from "denque";
import type { Accounts } from "#accounts";
import { type AccountId, type ChatEvent, type ChatId, isGroup } from "#chat";
import type { Decisions, Tally, TracedInstruments } from "#telemetry";
import { DelayLine } from "#time";
import { addresseeOf, isFleetsOwn } from "./addressee.ts";
import { ChoiceRecord, type Grounds } from "./choice-record.ts";
import type { Handlers, Part, Policy } from "./delivery.ts";
import type { Responders } from "./responders.ts";
import type { Sighting } from "./sighting.ts";
import { MAX_SIGHTINGS, Sightings } from "./sightings.ts";

/** How long other copies wait for that of the account which should answer. */
export const PATIENCE_MS = 250;

/** An event that is not done with. */
interface Case<Plan> {
  readonly sighting: Sighting<Case<Plan>>;
  readonly addressee: AccountId | undefined;
  /** `waiting` for its turn or a copy; `observed` by passive handlers only; `answered`, and open for fanout. */
  stage: "waiting" | "observed" | "answered";
  overdue: boolean;
  /** The copies in hand while it waits. */
  copies: ChatEvent[];
  plan: Plan | undefined;
}

/** Turns the copies of each event into one delivery, for an account that heard it and can answer. */
export class Chooser<Plan extends Policy> {
  readonly #accounts: Accounts;
  readonly #responders: Responders;
  readonly #handlers: Handlers<Plan>;
  readonly #sightings: Sightings<Case<Plan>>;
  /** For each chat whose oldest event is waiting: it and those behind it, so that they are delivered in order. */
  readonly #lines = new Map<ChatId, Denque<Case<Plan>>>();
  /** Of sightings, which last anyway, so that a case can die young. */
  readonly #patience: DelayLine<Sighting<Case<Plan>>>;
  readonly #dropped: (reason: string) => Tally;
  readonly #decisions: Decisions;
  readonly #record: ChoiceRecord;

  constructor(
    ports: { accounts: Accounts; responders: Responders; handlers: Handlers<Plan> },
    instruments: TracedInstruments,
  ) {
    const { clock, metrics, decisions } = instruments;
    this.#accounts = ports.accounts;
    this.#responders = ports.responders;
    this.#handlers = ports.handlers;
    this.#sightings = new Sightings(clock);
    this.#patience = new DelayLine(clock, { delayMs: PATIENCE_MS, limit: MAX_SIGHTINGS }, (sighting) => {
      // Timers run before sockets are read: after a stall, the copy may be there already.
      if (this.#lines.has(sighting.chat)) setImmediate(() => this.#giveUpOn(sighting));
    });
    this.#dropped = metrics.dropped;
    this.#decisions = decisions;
    this.#record = new ChoiceRecord(ports.accounts, instruments);
  }

  hear(copy: ChatEvent, receivedAt: number): void {
    this.#responders.heard(copy);
    const sighting = this.#sightings.record(copy, receivedAt);
    if (typeof sighting === "string") this.#dropped(`${sighting}_copy`).add();
    else if (sighting.isHeardOnce) this.#open(sighting, copy);
    else if (sighting.state) this.#resume(sighting.state, copy);
    if (sighting === "forgotten") this.#decisions.noteCopy(copy, receivedAt, "dropped", "forgotten_copy");
  }

  /** When the oldest event that is waiting was received. */
  waitingSince(): number {
    let since = Infinity;
    for (const line of this.#lines.values()) since = Math.min(since, line.peekFront()?.sighting.firstHeardAt ?? since);
    return since;
  }

  /** Delivers what is waiting with the copies in hand. */
  close(): void {
    for (const line of this.#lines.values()) for (const { sighting } of line.toArray()) this.#giveUpOn(sighting);
    this.#patience.flush();
    this.#sightings.close();
  }

  #open(sighting: Sighting<Case<Plan>>, copy: ChatEvent): void {
    this.#record.count(copy);
    if (isFleetsOwn(copy, this.#accounts)) {
      this.#record.fleetsOwn(sighting, copy);
      return;
    }

    const addressee = addresseeOf(copy, this.#accounts);
    const opened: Case<Plan> = {
      sighting,
      addressee,
      stage: "waiting",
      overdue: false,
      copies: [copy],
      plan: undefined,
    };
    sighting.state = opened;
    const line = this.#lines.get(copy.chat);
    if (!line && this.#decide(opened)) return;
    if (line) line.push(opened);
    else this.#lines.set(copy.chat, new Denque([opened]));
    this.#patience.push(sighting);
  }

  #resume(open: Case<Plan>, copy: ChatEvent): void {
    if (open.stage === "waiting") {
      open.copies.push(copy);
      this.#advance(copy.chat);
    } else if (open.stage === "answered") {
      if (this.#canAnswer(copy)) this.#deliver(open, copy, "fanout", true);
    } else if (this.#mayAnswerLate(open, copy)) {
      open.plan = this.#handlers.plan(copy);
      this.#answer(open, copy, "active", "late_copy");
    }
  }

  /** Those before it were given up on earlier, so it is the first in its line if it still waits. */
  #giveUpOn(sighting: Sighting<Case<Plan>>): void {
    const first = this.#lines.get(sighting.chat)?.peekFront();
    if (first?.sighting !== sighting) return;
    first.overdue = true;
    this.#advance(sighting.chat);
  }

  #advance(chat: ChatId): void {
    const line = this.#lines.get(chat);
    if (!line) return;
    for (let first = line.peekFront(); first; first = line.peekFront()) {
      if (!this.#decide(first)) return;
      line.shift();
    }
    this.#lines.delete(chat);
  }

  /** Delivers a waiting event, or returns false if it should wait on. */
  #decide(waiting: Case<Plan>): boolean {
    const { addressee, overdue } = waiting;
    const { chat } = waiting.sighting;
    const expected = addressee ?? this.#responders.of(chat);
    let copy = copyOf(waiting, expected);
    if (!copy && expected && !overdue && this.#accounts.isOnline(expected)) return false;
    if (!copy && !addressee) copy = this.#takeOver(waiting, expected);
    if (!copy || !this.#canAnswer(copy)) return this.#observe(waiting);

    let grounds: Grounds = addressee ? "addressee" : copy.account === expected ? "responder" : "takeover";
    waiting.plan = this.#handlers.plan(copy);
    if (waiting.plan.admin && !addressee && !this.#accounts.isAdmin(copy.account, chat)) {
      const admins = [...this.#accounts.members(chat)].filter((id) => this.#accounts.isAdmin(id, chat));
      // With no admin to wait for, the responder goes on and says so.
      const best = this.#responders.best(chat, admins);
      if (best) {
        const willDo = (id: AccountId) => overdue || id === best || !this.#accounts.isStuck(id);
        const heard = admins.filter((id) => copyOf(waiting, id) && willDo(id));
        copy = copyOf(waiting, this.#responders.best(chat, heard));
        if (!copy) return overdue && this.#observe(waiting);
        waiting.plan = this.#handlers.plan(copy);
        grounds = "admin";
      }
    }
    this.#answer(waiting, copy, "all", grounds);
    return true;
  }

  /** The responder's copy did not come, or nobody can speak: an account that heard the event takes the chat. */
  #takeOver(waiting: Case<Plan>, absent: AccountId | undefined): ChatEvent | undefined {
    const { chat, heardBy, isMessage } = waiting.sighting;
    const next = this.#responders.best(chat, heardBy);
    // Clients differ in which notices they report, so missing one is no sign of deafness.
    if (!isMessage) return copyOf(waiting, next) ?? waiting.copies[0];
    if (absent) this.#responders.missed(absent);
    if (next) this.#responders.assign(chat, next);
    return copyOf(waiting, next);
  }

  /** Only a group message needs a voice. A muted account still handles the notice of its own mute. */
  #canAnswer(copy: ChatEvent): boolean {
    return copy.kind !== "message" || !this.#accounts.silence(copy.account, copy.chat) || !isGroup(copy.chat);
  }

  #mayAnswerLate(observed: Case<Plan>, copy: ChatEvent): boolean {
    if (!this.#canAnswer(copy)) return false;
    if (observed.addressee) return copy.account === observed.addressee;
    return !observed.plan?.admin || this.#accounts.isAdmin(copy.account, copy.chat);
  }

  /** Lets passive handlers see an event that nobody can answer yet, and lets its chat go on. */
  #observe(waiting: Case<Plan>): true {
    const [copy] = waiting.copies as [ChatEvent];
    waiting.stage = "observed";
    waiting.copies = [];
    waiting.plan ??= this.#handlers.plan(copy);
    this.#record.unanswerable(waiting.sighting, waiting.addressee, waiting.plan);
    this.#deliver(waiting, copy, "passive", false);
    return true;
  }

  #answer(open: Case<Plan>, copy: ChatEvent, part: Part, grounds: Grounds): void {
    this.#record.chosen(open.sighting, copy, open.plan as Plan, grounds);
    const others = open.copies;
    const forEveryone = open.plan?.fanout && !open.addressee;
    open.stage = "answered";
    // A case that is open for fanout lasts, and must not keep the copies alive.
    open.copies = [];
    if (!forEveryone) open.sighting.state = undefined;

    this.#deliver(open, copy, part, false);
    if (open.plan?.fanout) this.#deliver(open, copy, "fanout", false);
    if (forEveryone) for (const other of others) if (other !== copy) this.#resume(open, other);
  }

  #deliver({ sighting, addressee, plan }: Case<Plan>, event: ChatEvent, part: Part, extra: boolean): void {
    this.#handlers.handle({
      event,
      plan: plan as Plan,
      part,
      speaker: addressee ?? event.account,
      named: addressee !== undefined || part === "fanout",
      extra,
      receivedAt: sighting.firstHeardAt,
      sighting,
      subject: sighting,
    });
  }
}

function copyOf({ copies }: Case<unknown>, account: AccountId | undefined): ChatEvent | undefined {
  for (const copy of copies) if (copy.account === account) return copy;
  return undefined;
}
