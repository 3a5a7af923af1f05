import { sentSegments } from "./content.js";

class Refusal extends Error {}

function refuse(why) {
  throw new Refusal(why);
}

const existingGroup = (qq, { group_id }) => qq.groups.get(Number(group_id)) ?? refuse("no such group");

function ownGroup(account, qq, params) {
  const group = existingGroup(qq, params);
  return group.has(account) ? group : refuse("not a member");
}

function ruledGroup(account, qq, params) {
  const group = ownGroup(account, qq, params);
  return group.isAdmin(account) ? group : refuse("not an admin");
}

const memberOf = (group, { user_id }) => group.member(Number(user_id)) ?? refuse("no such member");
const messageOf = (account, { message_id }) => account.messages.get(Number(message_id)) ?? refuse("no such message");
const describe = (group) => ({ group_id: group.id, group_name: `群${group.id}`, member_count: group.members.length });

// No client says why a send failed.
function send(account, chat, segments) {
  const message = chat.accept(account, segments) ?? refuse("send failed");
  return { message_id: message.idFor(account) };
}

function answerRequest(account, _qq, { flag, approve = true }) {
  const request = account.requests.get(flag) ?? refuse("no such request");
  request.answers.push({ by: account, approve });
  if (approve) request.onApproval(account);
}

const ACTIONS = {
  send_group_msg: (account, qq, params) => send(account, existingGroup(qq, params), sentSegments(params)),
  send_private_msg: (account, _qq, params) => send(account, account.chatWith(+params.user_id), sentSegments(params)),
  send_msg(account, qq, params) {
    const type = params.message_type ?? (params.group_id ? "group" : "private");
    return ACTIONS[`send_${type}_msg`](account, qq, params);
  },
  send_group_forward_msg: (account, qq, params) => send(account, existingGroup(qq, params), params.messages),
  send_private_forward_msg: (account, _qq, params) => send(account, account.chatWith(+params.user_id), params.messages),
  get_msg: (account, _qq, params) => messageOf(account, params).copyFor(account),
  delete_msg(account, _qq, params) {
    const message = messageOf(account, params);
    if (message.sender !== account.id && !message.chat.isAdmin?.(account)) refuse("not an admin");
    message.chat.recall(message, { by: account });
  },

  get_login_info: (account, qq) => ({ user_id: account.id, nickname: qq.nameOf(account.id) }),
  get_status: (account) => ({ online: account.online, good: true }),
  get_version_info: (account) => ({ app_name: account.dialect.app, app_version: "1.0.0", protocol_version: "v11" }),
  get_group_list: (account, qq) => [...qq.groups.values()].filter((group) => group.has(account)).map(describe),
  get_group_info: (account, qq, params) => describe(ownGroup(account, qq, params)),
  get_group_member_list: (account, qq, params) => ownGroup(account, qq, params).members,
  get_group_member_info: (account, qq, params) => memberOf(ownGroup(account, qq, params), params),

  set_group_ban(account, qq, params) {
    ruledGroup(account, qq, params).mute(Number(params.user_id), params.duration ?? 1800, { by: account });
  },
  set_group_whole_ban(account, qq, params) {
    ruledGroup(account, qq, params).muteAll(params.enable, { by: account });
  },
  set_group_kick(account, qq, params) {
    ruledGroup(account, qq, params).kick(Number(params.user_id), { by: account });
  },
  set_group_card(account, qq, params) {
    const group = (Number(params.user_id) === account.id ? ownGroup : ruledGroup)(account, qq, params);
    memberOf(group, params).card = params.card ?? "";
  },
  set_group_leave(account, qq, params) {
    ownGroup(account, qq, params).leave(account);
  },
  set_group_add_request: answerRequest,
  set_friend_add_request: answerRequest,
  group_poke(account, qq, params) {
    ownGroup(account, qq, params).poke(account, Number(params.user_id));
  },
  // These leave no trace but in `account.calls`.
  friend_poke() {},
  send_like() {},
  set_msg_emoji_like() {},
  set_group_reaction() {},
};

/** Does what a client does with an action, and returns its response less the echo. */
export function perform(account, qq, action, params) {
  const { codes } = account.dialect;
  const failure = (retcode, message) => ({ status: "failed", retcode, data: null, message, wording: message });
  if (!Object.hasOwn(ACTIONS, action)) return failure(codes.unknownAction, "unknown action");
  try {
    return { status: "ok", retcode: 0, data: ACTIONS[action](account, qq, params) ?? null };
  } catch (error) {
    if (error instanceof Refusal) return failure(codes.failed, error.message);
    throw error;
  }
}
