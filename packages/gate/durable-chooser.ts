import type { Accounts } from "#accounts";
import { type AccountId, type ChatEvent, type ChatId, isGroup, withoutTopic } from "#chat";
import { copyKey, type InboxCopy, inboxOf, type Queues, type Unit } from "#queues";
import type { Instruments, Subject } from "#telemetry";
import { pause } from "#time";
import { addresseeOf, isFleetsOwn } from "./addressee.ts";
import { PATIENCE_MS } from "./chooser.ts";
import type { Delivery, Policy } from "./delivery.ts";
import type { Responders } from "./responders.ts";

/** A delivery as plain data, which can be stored with an update that is half done. */
export type Choice = Pick<Delivery<Policy>, "event" | "part" | "named" | "extra">;

type Identified = InboxCopy & { readonly identity: string };
type PlanFor = (event: ChatEvent) => Policy;

interface Ports {
  readonly accounts: Accounts;
  readonly responders: Responders;
  readonly queues: Queues;
}

/** A group's responder, as it is kept across restarts. Where copies cannot be matched, `time` is of its last event. */
interface Incumbent {
  readonly account: AccountId;
  readonly time: number;
}

const incumbentOf = (chat: ChatId) => ({ plugin: "@oxherd", name: "incumbent", scope: withoutTopic(chat) });

/** Telegram keeps a bot's copy for a day, and the inbox may hold it a while longer. */
const REMEMBER_MS = 3 * 86_400_000;
/** How far the times of one event's copies can differ. */
const TIME_SPREAD_SECONDS = 2;

/**
 * The choice of account for durable input, by the rules of `Chooser`. A chat's copies come here one at a time, perhaps
 * hours apart and in different processes, so whatever must be remembered goes into the update's own commit.
 */
export class DurableChooser {
  readonly #ports: Ports;
  readonly #instruments: Instruments;

  constructor(ports: Ports, instruments: Instruments) {
    this.#ports = ports;
    this.#instruments = instruments;
  }

  async choose(copy: InboxCopy, planFor: PlanFor, unit: Unit): Promise<Choice[]> {
    const { event, identity } = copy;
    if (isFleetsOwn(event, this.#ports.accounts)) return [];
    if (!isGroup(event.chat) || (event.kind === "message" && event.direct)) return answer(event, "all", true);

    const addressee = addresseeOf(event, this.#ports.accounts);
    if (addressee && identity === undefined) return addressee === event.account ? answer(event, "all", true) : [];
    const choices =
      identity === undefined
        ? await this.#byIncumbent(event, unit)
        : await this.#byIdentity({ ...copy, identity }, addressee, planFor, unit);
    // Each copy brings its own account's share of a fanout.
    const extra = !choices.some((choice) => choice.event === event && choice.part !== "passive");
    if (!addressee && this.#canAnswer(event)) choices.push({ event, part: "fanout", named: true, extra });
    return choices;
  }

  /** The first copy to come up has the event handled, by the right account's copy if that is in the inbox by then. */
  async #byIdentity(
    copy: Identified,
    addressee: AccountId | undefined,
    planFor: PlanFor,
    unit: Unit,
  ): Promise<Choice[]> {
    const { queues } = this.#ports;
    const [answered, seen] = [`answered ${copy.identity}`, `seen ${copy.identity}`];
    const [wasAnswered, wasSeen] = await Promise.all([queues.isMarked(answered), queues.isMarked(seen)]);
    if (wasAnswered) return [];

    const chosen = addressee ? await this.#awaitCopy(copy, [addressee]) : await this.#unaddressed(copy, planFor, unit);
    if (chosen) {
      unit.once(answered, REMEMBER_MS);
      return answer(chosen, wasSeen ? "active" : "all", addressee !== undefined);
    }
    if (wasSeen) return [];
    unit.once(seen, REMEMBER_MS);
    return [{ event: copy.event, part: "passive", named: false, extra: false }];
  }

  async #unaddressed(copy: Identified, planFor: PlanFor, unit: Unit): Promise<ChatEvent | undefined> {
    const { accounts, responders } = this.#ports;
    const { event } = copy;
    const { chat } = event;
    const incumbent = ((await unit.read(incumbentOf(chat))) as Incumbent | undefined)?.account;
    const responder = incumbent && !accounts.silence(incumbent, chat) ? incumbent : responders.of(chat);
    let chosen = responder && (await this.#awaitCopy(copy, [responder]));
    if (!chosen && this.#canAnswer(event)) chosen = event;
    if (!chosen) return undefined;
    responders.assign(chat, chosen.account);
    if (chosen.account !== incumbent) unit.set(incumbentOf(chat), { account: chosen.account, time: chosen.time });
    if (accounts.isAdmin(chosen.account, chat) || !planFor(chosen).admin) return chosen;
    const admins = [...accounts.members(chat)].filter(
      (id) => accounts.isAdmin(id, chat) && !accounts.silence(id, chat),
    );
    // With no admin to wait for, the responder goes on and says so.
    return admins.length > 0 ? this.#awaitCopy(copy, admins) : chosen;
  }

  /** The copy of one of these accounts, if it is this one, is in the inbox, or comes in time. */
  async #awaitCopy(copy: Identified, wanted: AccountId[]): Promise<ChatEvent | undefined> {
    const { clock } = this.#instruments;
    const { event, identity, receivedAt } = copy;
    if (wanted.includes(event.account) && this.#canAnswer(event)) return event;
    const find = async () => {
      const asked = wanted.map((account) =>
        this.#ports.queues.pending(inboxOf(event.chat), copyKey(identity, account)),
      );
      const copies = (await Promise.all(asked)) as (InboxCopy | undefined)[];
      return copies.find((other) => other && this.#canAnswer(other.event))?.event;
    };
    for (const giveUpAt = Math.min(receivedAt, clock.wall()) + PATIENCE_MS; ; ) {
      const left = giveUpAt - clock.wall();
      const found = await find();
      if (found || left <= 0) return found;
      await pause(clock, Math.min(left, PATIENCE_MS / 5));
    }
  }

  /** One account's copies are handled and the others' are not. Another takes over only when that one cannot speak. */
  async #byIncumbent(event: ChatEvent, unit: Unit): Promise<Choice[]> {
    const { accounts, responders } = this.#ports;
    const { account, chat, time } = event;
    const key = incumbentOf(chat);
    const incumbent = (await unit.read(key)) as Incumbent | undefined;
    if (incumbent && incumbent.account !== account) {
      const mayBeHandled = time <= incumbent.time + TIME_SPREAD_SECONDS;
      if (mayBeHandled || !accounts.silence(incumbent.account, chat)) return [];
    }
    if (!this.#canAnswer(event)) {
      return !incumbent || incumbent.account === account
        ? [{ event, part: "passive", named: false, extra: false }]
        : [];
    }
    if (incumbent?.account !== account || time > incumbent.time) unit.set(key, { account, time });
    responders.assign(chat, account);
    return answer(event, "all", false);
  }

  /** An account that is offline now can still answer, as its outbox waits for it. */
  #canAnswer({ kind, account, chat }: ChatEvent): boolean {
    return kind !== "message" || this.#ports.accounts.silence(account, chat) !== "muted";
  }
}

/** What is meant for one account includes the fanout, as no other account will have a share in it. */
function answer(event: ChatEvent, part: "all" | "active", named: boolean): Choice[] {
  const choice: Choice = { event, part, named, extra: false };
  return named ? [choice, { event, part: "fanout", named, extra: false }] : [choice];
}

export function deliveryOf<Plan extends Policy>(
  choice: Choice,
  plan: Plan,
  { identity }: InboxCopy,
  subject: Subject,
): Delivery<Plan> {
  const { event, part, named, extra } = choice;
  const id = event.kind === "message" && event.pressed === undefined ? event.id : undefined;
  const name = identity ?? `${event.account}/${event.kind === "message" ? event.id : event.time}`;
  return {
    event,
    part,
    named,
    extra,
    plan,
    speaker: event.account,
    receivedAt: subject.firstHeardAt,
    subject,
    sighting: {
      fingerprint: `${event.chat}/${name}`,
      occurrence: 0,
      idOf: (account) => (identity !== undefined || account === event.account ? id : undefined),
    },
  };
}
