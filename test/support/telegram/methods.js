import { badRequest, forbidden } from "./refusal.js";

const DELETABLE_SEC = 48 * 3600;
const PRESS_ANSWERABLE_MS = 15_000;
const MAX_DOWNLOAD = 20 * 2 ** 20;

/** Each takes the bot, the call's parameters and the HTTP response, and returns the result or throws a refusal. */
export const METHODS = {
  getMe: (bot) => ({ ...bot.user, can_read_all_group_messages: !bot.privacy }),
  getUpdates: (bot, params, response) => bot.getUpdates(params, response),
  getWebhookInfo: (bot) => ({ url: bot.webhook }),
  deleteWebhook: (bot) => set(bot, { webhook: "" }),

  setMyCommands(bot, { commands }) {
    if (commands.length > 100) throw badRequest("BOT_COMMANDS_TOO_MUCH");
    for (const { command, description } of commands) {
      if (!/^[a-z0-9_]{1,32}$/.test(command)) throw badRequest("BOT_COMMAND_INVALID");
      if (!description || description.length > 256) throw badRequest("BOT_COMMAND_DESCRIPTION_INVALID");
    }
    return set(bot, { commands });
  },

  sendMessage: (bot, params) => send(bot, params),
  sendPhoto: (bot, params) => send(bot, params, "photo"),
  sendVoice: (bot, params) => send(bot, params, "voice"),
  sendVideo: (bot, params) => send(bot, params, "video"),
  sendDocument: (bot, params) => send(bot, params, "document"),
  sendSticker: (bot, params) => send(bot, params, "sticker"),

  editMessageText(bot, params) {
    const chat = chatOf(bot, params);
    const message = chat.find(bot, params.message_id);
    if (!message) throw badRequest("message to edit not found");
    if (message.by !== bot || message.frozen) throw badRequest("message can't be edited");
    if (message.media) throw badRequest("there is no text in the message to edit");
    const content = contentOf(params);
    bot.tg.limits.count(bot, chat.id);
    if (Object.keys(content).every((key) => JSON.stringify(content[key]) === JSON.stringify(message[key]))) {
      throw badRequest("message is not modified: specified new message content and reply markup are exactly the same");
    }
    return chat.show(Object.assign(message, content), true);
  },

  deleteMessage(bot, params) {
    const chat = chatOf(bot, params);
    const message = chat.find(bot, params.message_id);
    if (!message) throw badRequest("message to delete not found");
    const allowed = message.by === bot || chat.id > 0 || chat.isAdmin(bot);
    if (!allowed || bot.tg.seconds() - message.date > DELETABLE_SEC) throw badRequest("message can't be deleted");
    return set(message, { deleted: true });
  },

  setMessageReaction(bot, params) {
    const message = chatOf(bot, params).find(bot, params.message_id);
    if (!message) throw badRequest("message to react not found");
    return set(message, { reaction: params.reaction[0]?.emoji });
  },

  answerCallbackQuery(bot, { callback_query_id }) {
    const press = bot.presses.get(callback_query_id);
    if (!press || press.answered || bot.tg.now() - press.at > PRESS_ANSWERABLE_MS) {
      throw badRequest("query is too old and response timeout expired or query ID is invalid");
    }
    return set(press, { answered: true });
  },

  getFile(bot, { file_id }) {
    const { bytes } = fileOf(bot, file_id);
    if (bytes.length > MAX_DOWNLOAD) throw badRequest("file is too big");
    return { file_id, file_unique_id: file_id, file_size: bytes.length, file_path: `files/${file_id}` };
  },

  getChat: (bot, params) => ({ ...chatOf(bot, params).wire, permissions: chatOf(bot, params).permissions }),
  getChatMember: (bot, params) => groupOf(bot, params).member(personOf(bot, params)),
  getChatAdministrators: (bot, params) => groupOf(bot, params).admins.filter(({ user }) => !user.is_bot),
  setChatPermissions: (bot, params) => set(managed(bot, params), { permissions: params.permissions }),
  banChatMember: (bot, params) => change(bot, params, { status: "kicked", until_date: 0 }),
  unbanChatMember: (bot, params) => change(bot, params, { status: "left" }),
  setChatMemberTag: (bot, params) => change(bot, params, { status: "member", tag: params.tag }),

  restrictChatMember(bot, { permissions, until_date = 0, ...params }) {
    if (groupOf(bot, params).wire.type === "group") throw badRequest("method is available only for supergroups");
    if (permissions.can_send_messages) return change(bot, params, { status: "member" });
    const seconds = until_date - bot.tg.seconds();
    const until = seconds < 30 || seconds > 366 * 86_400 ? 0 : until_date;
    return change(bot, params, { status: "restricted", is_member: true, can_send_messages: false, until_date: until });
  },

  leaveChat(bot, params) {
    groupOf(bot, params).leave(bot);
    return true;
  },

  approveChatJoinRequest: (bot, params) => takeRequest(bot, params) && change(bot, params, { status: "member" }),
  declineChatJoinRequest: takeRequest,
};

const set = (target, fields) => Boolean(Object.assign(target, fields));

function chatOf(bot, { chat_id }) {
  const id = Number(chat_id);
  const chat = id < 0 ? bot.tg.groups.get(id) : bot.privateChats.get(id);
  if (!chat)
    throw bot.tg.user(id) ? forbidden("bot can't initiate conversation with a user") : badRequest("chat not found");
  chat.checkAccess(bot);
  return chat;
}

function groupOf(bot, params) {
  if (params.chat_id > 0) throw badRequest("method is available only for groups");
  return chatOf(bot, params);
}

function managed(bot, params) {
  const group = groupOf(bot, params);
  if (!group.isAdmin(bot)) throw badRequest("not enough rights to restrict/unrestrict chat member");
  return group;
}

function personOf(bot, { user_id }) {
  if (!bot.tg.user(user_id)) throw badRequest("PARTICIPANT_ID_INVALID");
  return user_id;
}

function change(bot, params, standing) {
  const group = managed(bot, params);
  if (group.isAdmin(personOf(bot, params))) throw badRequest("user is an administrator of the chat");
  group.change(params.user_id, standing, { by: bot });
  return true;
}

function takeRequest(bot, params) {
  if (!managed(bot, params).joinRequests.delete(params.user_id)) throw badRequest("HIDE_REQUESTER_MISSING");
  return true;
}

function fileOf(bot, id) {
  const stored = bot.tg.files.get(id);
  if (stored?.bot !== bot) throw badRequest("wrong file identifier/HTTP URL specified");
  return stored;
}

function send(bot, params, type) {
  const chat = chatOf(bot, params);
  if (chat.id < 0 && !chat.maySpeak(bot)) throw badRequest("not enough rights to send text messages to the chat");
  const topic = params.message_thread_id;
  if (topic !== undefined && !chat.topics?.has(topic)) throw badRequest("message thread not found");
  const { message_id, allow_sending_without_reply } = params.reply_parameters ?? {};
  const quotes = message_id && chat.find(bot, message_id);
  if (message_id && !quotes && !allow_sending_without_reply) throw badRequest("message to be replied not found");
  const content = contentOf(params, type);
  const media = type && mediaOf(bot, type, params[type]);
  bot.tg.limits.count(bot, chat.id);
  chat.lastSpeaker = bot;
  return chat.show(chat.add({ by: bot, from: bot.user, ...content, media, topic, quotes }), false);
}

function mediaOf(bot, type, source) {
  if (typeof source !== "string") return { type, ...source };
  if (/^https?:/.test(source)) return { type, url: source };
  const { name, bytes, type: storedAs } = fileOf(bot, source);
  if (storedAs !== type) throw badRequest("type of file mismatch");
  return { type, name, bytes };
}

function contentOf(params, mediaType) {
  const text = `${(mediaType ? params.caption : params.text) ?? ""}`;
  const entities = mediaType ? params.caption_entities : params.entities;
  const keyboard = params.reply_markup?.inline_keyboard;
  if (!mediaType && text.trim() === "") throw badRequest("message text is empty");
  if (text.length > (mediaType ? 1024 : 4096)) throw badRequest(`message ${mediaType ? "caption " : ""}is too long`);
  if (!text.isWellFormed()) throw badRequest("text must be encoded in UTF-8");
  if (entities?.some(({ offset, length }) => offset < 0 || length < 1 || offset + length > text.length)) {
    throw badRequest("can't parse entities: an entity ends after the end of the text");
  }
  for (const { text: label, url, callback_data: data } of keyboard?.flat() ?? []) {
    if (!label || !(url || data)) throw badRequest("text buttons are unallowed in the inline keyboard");
    if (data && Buffer.byteLength(data) > 64) throw badRequest("BUTTON_DATA_INVALID");
  }
  return { text, entities, keyboard, parseMode: params.parse_mode };
}
