import {
  type Action,
  ActionError,
  type ActionResult,
  type ActionType,
  type ChatId,
  isGroup,
  type Member,
  type MessageId,
  type UserId,
} from "#chat";
import type { Downloads } from "./downloads.ts";
import { userOf } from "./ids.ts";
import { fetchMedia } from "./media.ts";
import { pacingOf } from "./pacing.ts";
import { decodeForwarded } from "./segments-in.ts";
import { chatNumber, invalid, userNumber } from "./segments-out.ts";
import { deliver, noteSent, type Sender } from "./send.ts";
import { BadFrame, malformed, nameOf, toFields, toId, toRole, toText } from "./wire.ts";

type Performer<T extends ActionType> = (
  action: Action<T>,
  client: Sender,
  downloads: Downloads,
) => Promise<ActionResult<T>>;

export type Performers = { readonly [T in ActionType]: Performer<T> };

export const PERFORMERS: Performers = {
  send: (action, client) => noteSent(action, client, deliver(action, client)),
  recall: ({ id }, { call }) => done(call("delete_msg", { message_id: messageNumber(id) })),

  async react({ chat, id, emoji }, client) {
    const message_id = messageNumber(id);
    // QQ numbers its own faces, and knows any other emoji by its code point.
    const code = /^\d+$/.test(emoji) ? emoji : toText(emoji.codePointAt(0));
    if (!code) throw invalid("A reaction needs an emoji, or the number of a QQ face.");
    await client.identified;
    await (client.dialect === "lagrange"
      ? client.call("set_group_reaction", { group_id: groupNumber(chat), message_id, code, is_add: true })
      : client.call("set_msg_emoji_like", { message_id, emoji_id: code, set: true }));
  },

  async poke({ chat, user }, client) {
    const [to, target] = [chatNumber(chat), userNumber(user)];
    await client.identified;
    if (!isGroup(chat)) await client.call("friend_poke", { user_id: to, target_id: target });
    else if (client.dialect !== "go-cqhttp") await client.call("group_poke", { group_id: to, user_id: target });
    else await client.call("send_group_msg", { group_id: to, message: [{ type: "poke", data: { qq: `${target}` } }] });
  },

  like: ({ user, times = 1 }, { call }) => done(call("send_like", { user_id: userNumber(user), times })),

  mute({ chat, user, seconds }, { call }) {
    if (!(seconds >= 0 && Number.isFinite(seconds))) throw invalid(`A mute cannot last ${seconds} seconds.`);
    return done(call("set_group_ban", { ...member(chat, user), duration: Math.ceil(seconds) }));
  },

  "mute-all": ({ chat, on }, { call }) =>
    done(call("set_group_whole_ban", { group_id: groupNumber(chat), enable: on })),
  kick: ({ chat, user, ban = false }, { call }) =>
    done(call("set_group_kick", { ...member(chat, user), reject_add_request: ban })),
  rename: ({ chat, user, name }, { call }) => done(call("set_group_card", { ...member(chat, user), card: name })),
  leave: ({ chat }, { call }) => done(call("set_group_leave", { group_id: groupNumber(chat) })),

  answer({ request: { type, flag }, approve, reason }, { call }) {
    if (type === "friend") return done(call("set_friend_add_request", { flag, approve }));
    return done(call("set_group_add_request", { flag, sub_type: type === "join" ? "add" : "invite", approve, reason }));
  },

  member: async ({ chat, user }, { call }) => decodeMember(await call("get_group_member_info", member(chat, user))),
  members: async ({ chat }, { call }) =>
    toList(await call("get_group_member_list", { group_id: groupNumber(chat) })).map(decodeMember),
  message: async ({ id }, { call }) => decodeForwarded(await call("get_msg", { message_id: messageNumber(id) })),

  async forwarded({ id }, { call }) {
    // The standard's names for the id and the list, and go-cqhttp's.
    const { message, messages } = toFields(await call("get_forward_msg", { id, message_id: id }));
    return toList(messages ?? message).map(decodeForwarded);
  },

  download: (action, { call }, downloads) => fetchMedia(action, call, downloads),

  async raw(action, { call, recent }) {
    const pacing = pacingOf(action);
    const data = await call(action.name, action.params);
    const id = toText(toFields(data).message_id);
    if (id && pacing?.as === "message" && pacing.chat) recent.fleetWrote(id, pacing.chat);
    return data;
  },
};

/** Carries out an action in the client's dialect. Rejects only with an `ActionError`. */
export async function perform<T extends ActionType>(
  performers: Performers,
  action: Action<T>,
  client: Sender,
  downloads: Downloads,
): Promise<ActionResult<T>> {
  if (!Object.hasOwn(performers, action.type)) {
    throw invalid(`There is no action "${action.type}". For one of the client's own, use \`call\`.`);
  }
  try {
    return await performers[action.type](action, client, downloads);
  } catch (cause) {
    if (cause instanceof ActionError) throw cause;
    const { message } = cause as Error;
    throw cause instanceof BadFrame
      ? new ActionError("refused", `The client's answer to "${action.type}" cannot be read: ${message}.`, { cause })
      : new ActionError("invalid", `This "${action.type}" action cannot be written: ${message}`, { cause });
  }
}

export const done = (call: Promise<unknown>) => call.then(() => undefined);

const member = (chat: ChatId, user: UserId) => ({ group_id: groupNumber(chat), user_id: userNumber(user) });

// Lagrange takes only a number, and most clients' ids are numbers.
const messageNumber = (id: MessageId) => (/^-?\d{1,15}$/.test(id) ? Number(id) : id);

export function groupNumber(chat: ChatId): number {
  const number = chatNumber(chat);
  if (!isGroup(chat)) throw invalid(`This can be done only in a group, and ${chat} is a private chat.`);
  return number;
}

export function toList(data: unknown): unknown[] {
  if (!Array.isArray(data)) throw malformed("it has no list");
  return data;
}

export function decodeMember(data: unknown): Member {
  const fields = toFields(data);
  const user = toId(fields.user_id);
  if (!user) throw malformed("a member has no user_id");
  return { user: userOf(user), name: nameOf(fields), role: toRole(fields.role) ?? "member" };
}
