import type { CallbackQuery, ChatJoinRequest, ChatMemberUpdated, Message, Update, User } from "@grammyjs/types";
import { type ChatEvent, type ChatId, isGroup, type Notice, textOf, topicChat, type UserId } from "#chat";
import { type Fact, standingOf } from "./facts.ts";
import { chatOf, GENERAL_TOPIC, isSupergroup, userOf } from "./ids.ts";
import { isPresent, mutedUntilOf, nameOf, roleOf } from "./members.ts";
import { decodeContent, type Names, quotedBy } from "./segments-in.ts";
import { isShallow, isSoundEvent, isSoundFact } from "./soundness.ts";

export const UPDATE_TYPES = [
  "message",
  "callback_query",
  "my_chat_member",
  "chat_member",
  "chat_join_request",
] as const;

export interface Reader extends Names {
  readonly username: string;
  /** Whole seconds since the epoch. */
  readonly now: number;
  isFleet(user: UserId): boolean;
  canSpeak(user: UserId, group: ChatId): boolean;
  /** Told of each person who is heard. */
  saw(person: User): void;
}

export type Heard =
  /** `identity` is the same in every bot's copy, where copies can be matched. */
  | { readonly type: "event"; readonly event: ChatEvent; readonly identity?: string | undefined }
  | { readonly type: "fact"; readonly fact: Fact }
  /** The group's list of admins has changed. */
  | { readonly type: "admins"; readonly chat: ChatId }
  | { readonly type: "skipped"; readonly reason: "for_another_bot" | "unknown_update" };

/** Throws for an update that cannot be read. */
export function decodeUpdate(update: Update, reader: Reader): Heard[] {
  if (!isShallow(update)) throw new TypeError("It is nested too deep.");
  const heard = decodeByType(update, reader);
  if (!heard.every(isSound)) throw new TypeError("A field has the wrong type.");
  return heard;
}

const isSound = (heard: Heard) =>
  heard.type === "event" ? isSoundEvent(heard.event) : heard.type !== "fact" || isSoundFact(heard.fact);

function decodeByType(update: Update, reader: Reader): Heard[] {
  if (update.message) return decodeService(update.message, reader) ?? [decodeMessage(update.message, reader)];
  if (update.callback_query) return [decodePress(update.callback_query, reader)];
  if (update.my_chat_member)
    return [...decodeOwnChange(update.my_chat_member, reader), ...adminsIn(update.my_chat_member)];
  if (update.chat_member) return [...decodeChange(update.chat_member, reader), ...adminsIn(update.chat_member)];
  if (update.chat_join_request) return [decodeRequest(update.chat_join_request, reader)];
  return [{ type: "skipped", reason: "unknown_update" }];
}

function decodeMessage(raw: Message, reader: Reader): Heard {
  const { segments, commandFor } = decodeContent(raw, reader);
  const quoted = quotedBy(raw)?.from;
  const direct = commandFor ? commandFor === reader.username : quotesThisBot(raw.chat, quoted, reader);
  if (direct === false) return { type: "skipped", reason: "for_another_bot" };
  const { from, sender_chat: speaksAs } = raw;
  const sender = speaksAs ?? from;
  if (!sender || !Number.isSafeInteger(raw.message_id)) throw new TypeError("A message lacks its sender or id.");
  if (sender === from) reader.saw(from);
  const event: ChatEvent = {
    kind: "message",
    account: reader.account,
    chat: placeOf(raw),
    // Those who speak as a group or channel all come `from` one service account, which must not pool their state.
    user: userOf(sender),
    time: timeOf(raw, reader),
    raw: { ...raw },
    id: `${raw.message_id}`,
    sequence: undefined,
    name: "is_bot" in sender ? nameOf(sender) : (raw.author_signature ?? sender.title ?? ""),
    role: speaksAs?.id === raw.chat.id ? "admin" : "member",
    segments,
    text: textOf(segments),
    quotesFleet: quoted !== undefined && reader.isFleet(userOf(quoted)),
    ...(direct && { direct }),
    ...(raw.media_group_id && { album: raw.media_group_id }),
    ...(from?.language_code && { language: from.language_code }),
  };
  return { type: "event", event, identity: direct ? undefined : identityOf(raw) };
}

/**
 * In a basic group one bot answers what is addressed to none, but in privacy mode a quote reaches only the bot that it
 * quotes. So there a quote counts as an address. Undefined if it addresses no bot.
 */
function quotesThisBot(where: { id: number }, quoted: User | undefined, reader: Reader): boolean | undefined {
  if (!quoted) return undefined;
  const [chat, author] = [chatOf(where), userOf(quoted)];
  return isSupergroup(chat) || !reader.canSpeak(author, chat) ? undefined : author === reader.account;
}

function decodePress(raw: CallbackQuery, reader: Reader): Heard {
  const { message, data, from } = raw;
  // A game's button, or one on a message that was sent inline and is in no chat of ours.
  if (!message || typeof data !== "string") return { type: "skipped", reason: "unknown_update" };
  reader.saw(from);
  const event: ChatEvent = {
    kind: "message",
    account: reader.account,
    chat: placeOf(message),
    user: userOf(from),
    time: reader.now,
    raw: { ...raw },
    id: `press:${raw.id}`,
    sequence: undefined,
    name: nameOf(from),
    role: "member",
    segments: [{ type: "text", text: data }],
    text: data,
    quotesFleet: false,
    direct: true,
    pressed: `${message.message_id}`,
    ...(from.language_code && { language: from.language_code }),
  };
  return { type: "event", event };
}

const SERVICE = /^(new_chat_|delete_chat_|pinned_|(general_)?forum_topic_|video_chat_|message_auto_|boost_)|_created$/;

/** Undefined for a message that a person wrote. */
function decodeService(raw: Message, reader: Reader): Heard[] | undefined {
  if (raw.text !== undefined) return undefined;
  const chat = chatOf(raw.chat);
  const { migrate_to_chat_id: to, migrate_from_chat_id: from, new_chat_members: joined, left_chat_member: left } = raw;
  if (to) return [{ type: "fact", fact: { type: "moved", from: chat, to: chatOf({ id: to }) } }];
  if (from) return [{ type: "fact", fact: { type: "moved", from: chatOf({ id: from }), to: chat } }];

  const identity = identityOf(raw);
  const about = (person: { id: number }, detail: Detail): Heard => ({
    type: "event",
    event: noticeOf(raw, userOf(person), detail, reader),
    identity: identity && `${identity}/${person.id}`,
  });
  // A bot of the fleet is told of its own coming and going.
  const others = (people: User[]) => people.filter((person) => !reader.isFleet(userOf(person)));
  if (joined) return others(joined).map((person) => about(person, { type: "joined" }));
  if (left)
    return others([left]).map((person) => about(person, { type: raw.from?.id === left.id ? "left" : "kicked" }));
  const name = Object.keys(raw).find((key) => SERVICE.test(key));
  return name ? [about(raw.from ?? raw.chat, { type: "other", name })] : undefined;
}

function decodeOwnChange(raw: ChatMemberUpdated, reader: Reader): Heard[] {
  const { account } = reader;
  const chat = chatOf(raw.chat);
  const heard: Heard[] = [{ type: "fact", fact: standingOf(account, chat, raw.new_chat_member) }];
  const blocking = { type: "other", name: isPresent(raw.new_chat_member) ? "unblocked" : "blocked" } as const;
  const [user, detail] = isGroup(chat) ? [account, presenceIn(raw) ?? rightsIn(raw)] : [userOf(raw.from), blocking];
  if (detail) heard.push({ type: "event", event: noticeOf(raw, user, detail, reader) });
  return heard;
}

/** Only admins get these, so comings and goings are taken from the service messages, which every bot gets. */
function decodeChange(raw: ChatMemberUpdated, reader: Reader): Heard[] {
  const user = userOf(raw.new_chat_member.user);
  const detail = isPresent(raw.new_chat_member) && !reader.isFleet(user) && rightsIn(raw);
  if (!detail) return [];
  const event = noticeOf(raw, user, detail, reader);
  return [{ type: "event", event, identity: `${event.chat}/${detail.type}/${user}/${event.time}` }];
}

/** An admin who leaves or is kicked is demoted too. */
function adminsIn({ chat, old_chat_member: was, new_chat_member: is }: ChatMemberUpdated): Heard[] {
  return roleOf(was) === roleOf(is) ? [] : [{ type: "admins", chat: chatOf(chat) }];
}

function decodeRequest(raw: ChatJoinRequest, reader: Reader): Heard {
  const [chat, user, time] = [chatOf(raw.chat), userOf(raw.from), timeOf(raw, reader)];
  const asked = { type: "join", comment: raw.bio ?? "", flag: `${raw.chat.id}/${raw.from.id}` } as const;
  const event: ChatEvent = { kind: "request", account: reader.account, chat, user, time, raw: { ...raw }, ...asked };
  return { type: "event", event, identity: `${chat}/join/${user}/${time}` };
}

type DetailOf<N> = N extends Notice ? Omit<N, keyof ChatEvent | "operator"> : never;
type Detail = DetailOf<Notice>;

function presenceIn({ old_chat_member: was, new_chat_member: is, from }: ChatMemberUpdated): Detail | undefined {
  if (isPresent(was) === isPresent(is)) return undefined;
  if (isPresent(is)) return { type: "joined" };
  return { type: from.id === is.user.id ? "left" : "kicked" };
}

/** A mute with no end lasts `Infinity` seconds. */
function rightsIn({ old_chat_member: was, new_chat_member: is, date }: ChatMemberUpdated): Detail | undefined {
  const [wasAdmin, isAdmin] = [was, is].map((member) => roleOf(member) !== "member");
  if (wasAdmin !== isAdmin) return { type: isAdmin ? "promoted" : "demoted" };
  const until = mutedUntilOf(is);
  if (until === mutedUntilOf(was)) return undefined;
  if (until === 0) return { type: "unmuted" };
  return { type: "muted", seconds: until === Number.MAX_SAFE_INTEGER ? Infinity : Math.max(0, until / 1000 - date) };
}

function noticeOf(raw: Message | ChatMemberUpdated, user: UserId, detail: Detail, reader: Reader): Notice {
  const copy = { account: reader.account, chat: placeOf(raw), user, time: timeOf(raw, reader), raw: { ...raw } };
  return { kind: "notice", ...copy, operator: raw.from && userOf(raw.from), ...detail };
}

/** Outside a forum, a thread is only a chain of replies. */
function placeOf(raw: { chat: { id: number }; is_topic_message?: boolean; message_thread_id?: number }): ChatId {
  const chat = chatOf(raw.chat);
  const topic = raw.is_topic_message && isGroup(chat) ? Number(raw.message_thread_id) : 0;
  return Number.isSafeInteger(topic) && topic > GENERAL_TOPIC ? topicChat(chat, topic) : chat;
}

function identityOf(raw: Message): string | undefined {
  const chat = chatOf(raw.chat);
  return isSupergroup(chat) ? `${chat}/#${Number(raw.message_id)}` : undefined;
}

const timeOf = ({ date }: { date: number }, { now }: Reader) => (Number.isSafeInteger(date) && date > 0 ? date : now);
