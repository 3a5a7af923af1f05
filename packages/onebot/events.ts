import {
  type AccountId,
  type ChatId,
  type Message,
  type Notice,
  nativeId,
  type Segment,
  textOf,
  type UserId,
} from "#chat";
import type { Context } from "./context.ts";
import { type Dialect, sequenceOf } from "./dialect.ts";
import type { Facts, Groups } from "./groups.ts";
import { groupOf, privateOf, userOf } from "./ids.ts";
import { decodeNotice, decodeRequest } from "./notices.ts";
import type { Presence } from "./presence.ts";
import type { QqClock } from "./qq-clock.ts";
import type { Recent } from "./recent.ts";
import { decodeSegments } from "./segments-in.ts";
import {
  BadFrame,
  type Fields,
  isSeconds,
  malformed,
  nameOf,
  toFields,
  toId,
  toKey,
  toNumber,
  toRole,
  toSeconds,
} from "./wire.ts";

/** It bounds the time and memory that any pattern or argument takes, which can grow faster than the text. */
const MAX_TEXT_LENGTH = 16_384;

export interface Hearer {
  readonly self: number;
  readonly id: AccountId;
  readonly dialect: Dialect;
  readonly groups: Groups;
  readonly presence: Presence;
  readonly qqClock: QqClock;
  readonly recent: Recent;
}

/** Where the versions differ in how they write a message. */
export interface MessageForm {
  chatType(raw: Fields): unknown;
  sender(raw: Fields): Fields;
  segments(message: unknown): Segment[];
}

const V11_MESSAGES: MessageForm = {
  chatType: (raw) => raw.message_type,
  sender: (raw) => toFields(raw.sender),
  segments: decodeSegments,
};

/** Records what an event says about the fleet, then passes it on. Throws `BadFrame` for one that cannot be read. */
export function hearEvent(raw: Fields, now: number, client: Hearer, context: Context): void {
  if (raw.self_id !== client.self && toId(raw.self_id) !== client.self) {
    if (raw.self_id === undefined) throw malformed("an event has no self_id");
    throw new BadFrame("wrong_self_id", "its self_id is not the account that connected");
  }
  switch (raw.post_type) {
    case "message":
    case "message_sent":
      hearMessage(raw, V11_MESSAGES, now, client, context);
      break;
    case "notice":
      hearNotice(raw, now, client, context);
      break;
    case "request":
      context.onEvent(decodeRequest(raw, client.id, timeOf(raw, now, client, context)), now);
      break;
    case "meta_event":
      hearMeta(raw, now, client);
      break;
    default:
      throw malformed("its post_type is unknown");
  }
}

export function hearMessage(raw: Fields, form: MessageForm, now: number, client: Hearer, context: Context): void {
  const from = toId(raw.user_id);
  const id = toKey(raw.message_id);
  const chatType = form.chatType(raw);
  const inGroup = chatType === "group";
  const group = inGroup ? toId(raw.group_id) : 0;
  if (!from || !id || !(group || chatType === "private")) {
    throw malformed("a message lacks its sender, id or chat");
  }
  if (from === client.self || raw.post_type === "message_sent") {
    client.recent.fleetWrote(id, inGroup ? groupOf(group) : privateOf(toId(raw.target_id) || from));
    return;
  }

  const segments = form.segments(raw.message);
  const text = textOf(segments);
  if (text.length > MAX_TEXT_LENGTH)
    throw new BadFrame("text_too_long", `its text is over ${MAX_TEXT_LENGTH} characters`);
  const dated = toNumber(raw.time);
  if (isSeconds(dated) && client.qqClock.isReplay(dated, now)) {
    context.metrics.dropped("late_replay").add();
    const chat = inGroup ? groupOf(group) : privateOf(from);
    const copy = { kind: "message", account: client.id, chat, user: userOf(from) } as const;
    context.decisions.noteCopy(copy, now, "dropped", "late_replay");
    return;
  }

  const user = userOf(from);
  const sender = form.sender(raw);
  const role = toRole(sender.role);
  const chat = inGroup ? client.groups.heard(group, role, now).chat : privateChatOf(raw, from, client.recent);
  if (context.accounts.isFleet(user)) client.recent.fleetWrote(id, chat);
  client.presence.heardMessage(now);

  const message: Message = {
    kind: "message",
    account: client.id,
    chat,
    user,
    time: timeOf(raw, now, client, context),
    raw,
    id,
    sequence: inGroup ? sequenceOf(raw, client.dialect) : undefined,
    // QQ dates messages in whole seconds.
    localTime: !isSeconds(dated) || !Number.isInteger(dated),
    name: nameOf(sender),
    role: role ?? "member",
    segments,
    text,
    quotesFleet: client.recent.quotesFleet(segments, chat),
  };
  context.copies.add();
  context.onEvent(message, now);
}

function privateChatOf(raw: Fields, from: number, { temporarySessions }: Recent): ChatId {
  const through = raw.sub_type === "friend" ? 0 : toId(raw.group_id) || toId(toFields(raw.sender).group_id);
  if (through) temporarySessions.set(from, through);
  else temporarySessions.delete(from);
  return privateOf(from);
}

function hearMeta(raw: Fields, now: number, { qqClock, presence }: Hearer): void {
  const time = toSeconds(toNumber(raw.time));
  if (time) qqClock.clientSays(time, now);
  if (raw.meta_event_type === "heartbeat") presence.heartbeat(toFields(raw.status).online);
}

function hearNotice(raw: Fields, now: number, client: Hearer, context: Context): void {
  if (raw.notice_type === "bot_offline" || raw.notice_type === "bot_online") {
    client.presence.report(raw.notice_type === "bot_online");
    return;
  }
  const notice = decodeNotice(raw, client.self, timeOf(raw, now, client, context));
  recordStanding(notice, now, context);
  context.onEvent(notice, now);
}

/** A notice about a fleet account counts whichever account heard it, since its own copy can be late or lost. */
export function recordStanding(notice: Notice, now: number, { accounts, groupsOf }: Context): void {
  const hearing = { by: notice.account, time: notice.time, now };
  const record = <F extends keyof Facts>(user: UserId, fact: F, value: Facts[F]) => {
    if (!accounts.isFleet(user)) return;
    groupsOf(toId(nativeId(user))).notice(toId(nativeId(notice.chat)), fact, value, hearing);
  };
  switch (notice.type) {
    case "joined":
    case "left":
    case "kicked":
      record(notice.user, "member", notice.type === "joined");
      break;
    case "promoted":
    case "demoted":
      record(notice.user, "role", notice.type === "promoted" ? "admin" : "member");
      break;
    case "muted":
    case "unmuted":
      record(notice.user, "mutedForMs", notice.type === "muted" ? notice.seconds * 1000 : 0);
      break;
    case "all-muted":
    case "all-unmuted":
      for (const member of new Set([notice.account, ...accounts.members(notice.chat)])) {
        record(member, "allMuted", notice.type === "all-muted");
      }
  }
}

export function timeOf(raw: Fields, now: number, { qqClock }: Hearer, { clock }: Context): number {
  return toSeconds(toNumber(raw.time)) || Math.floor((qqClock.read(now) ?? clock.wall()) / 1000);
}
