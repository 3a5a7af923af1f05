import { type Action, ActionError, type ChatId, isGroup } from "#chat";
import { decodeMember, done, groupNumber, PERFORMERS, type Performers, toList } from "../actions.ts";
import type { Call } from "../connection.ts";
import { chatNumber, invalid, userNumber } from "../segments-out.ts";
import { noteSent } from "../send.ts";
import { fetchFile } from "./files.ts";
import { encodeSegments } from "./segments.ts";

export const V12_PERFORMERS: Performers = {
  send: (action, client) => noteSent(action, client, deliver(action, client.call)),
  recall: ({ id }, { call }) => done(call("delete_message", { message_id: id })),
  leave: ({ chat }, { call }) => done(call("leave_group", group(chat))),
  member: async ({ chat, user }, { call }) =>
    decodeMember(await call("get_group_member_info", { ...group(chat), user_id: `${userNumber(user)}` })),
  members: async ({ chat }, { call }) => toList(await call("get_group_member_list", group(chat))).map(decodeMember),
  download: (action, { call }, downloads) => fetchFile(action, call, downloads),
  raw: PERFORMERS.raw,

  react: notStandard,
  poke: notStandard,
  like: notStandard,
  mute: notStandard,
  "mute-all": notStandard,
  kick: notStandard,
  rename: notStandard,
  answer: notStandard,
  message: notStandard,
  forwarded: notStandard,
};

const group = (chat: ChatId) => ({ group_id: `${groupNumber(chat)}` });

async function deliver({ chat, segments }: Action<"send">, call: Call): Promise<unknown> {
  const id = `${chatNumber(chat)}`;
  if (segments.length === 0) throw invalid("A message cannot be empty.");
  const to = isGroup(chat) ? { detail_type: "group", group_id: id } : { detail_type: "private", user_id: id };
  return call("send_message", { ...to, message: await encodeSegments(segments, call) });
}

function notStandard({ type }: Action): never {
  throw new ActionError("unsupported", `OneBot 12 has no "${type}" action. If the client has its own, use \`call\`.`);
}
