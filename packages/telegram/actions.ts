import type { ChatPermissions, ReactionTypeEmoji } from "@grammyjs/types";
import { type Action, ActionError, type ActionResult, type ActionType, type ChatId, type UserId } from "#chat";
import { reasonOf } from "#errors";
import { QueueError } from "#queues";
import { pause } from "#time";
import type { BotApi } from "./api.ts";
import type { Context } from "./context.ts";
import { invalid, Refusal, saysThat } from "./errors.ts";
import { chatNumber, chatOf, groupNumber, isSupergroup, messageNumber, userNumber } from "./ids.ts";
import { download } from "./media.ts";
import { nameOf, roleOf } from "./members.ts";
import type { Queued } from "./outbox.ts";

/** Telegram takes a mute of under 30 s to be for ever, and the call needs time to get there. */
const SHORTEST_MUTE_SEC = 40;
const LONGEST_RETRY_MS = 10_000;
/** These would lose updates, or end the bot's session. */
const RESERVED = /^(getUpdates|setWebhook|deleteWebhook|logOut|close)$/i;
const POSTS = /^(send(?!ChatAction)|forward|copy|editMessage)/i;

const SPEECH = [
  "messages",
  "audios",
  "documents",
  "photos",
  "videos",
  "video_notes",
  "voice_notes",
  "polls",
  "other_messages",
];
const speech = (allowed: boolean): ChatPermissions => ({
  ...Object.fromEntries(SPEECH.map((what) => [`can_send_${what}`, allowed])),
  can_add_web_page_previews: allowed,
});
/** Only to allow everything lifts a restriction. The group's own limits still hold. */
const EVERYTHING: ChatPermissions = {
  ...speech(true),
  can_change_info: true,
  can_invite_users: true,
  can_pin_messages: true,
  can_manage_topics: true,
  can_edit_tag: true,
};

type Performer<T extends ActionType> = (action: Action<T>, api: BotApi, context: Context) => Promise<ActionResult<T>>;

const PERFORMERS: { [T in ActionType]?: Performer<T> } = {
  send: async (action, api, context) => ({ id: (await throughOutbox(action, api, context)).id }),
  recall,

  async react({ chat, id, emoji }, api) {
    const message_id = messageNumber(id);
    if (message_id === undefined) throw invalid(`"${id}" is not the id of a Telegram message.`);
    const reaction = [{ type: "emoji", emoji } as ReactionTypeEmoji];
    await api.call("setMessageReaction", { chat_id: chatNumber(chat), message_id, reaction });
  },

  async mute({ chat, user, seconds }, api, { clock }) {
    if (!(seconds >= 0 && Number.isFinite(seconds))) throw invalid(`A mute cannot last ${seconds} seconds.`);
    const until_date = Math.ceil(clock.wall() / 1000 + Math.max(seconds, SHORTEST_MUTE_SEC));
    const change = seconds === 0 ? { permissions: EVERYTHING } : { permissions: speech(false), until_date };
    await api.call("restrictChatMember", { ...member(chat, user), ...change });
  },

  async "mute-all"({ chat, on }, api) {
    const chat_id = groupNumber(chat);
    const { permissions } = await api.call("getChat", { chat_id });
    await api.call("setChatPermissions", { chat_id, permissions: { ...permissions, ...speech(!on) } });
  },

  async kick({ chat, user, ban }, api) {
    // In a supergroup, to unban a member removes them and lets them come back.
    await api.call(ban || !isSupergroup(chat) ? "banChatMember" : "unbanChatMember", member(chat, user));
  },

  rename: ({ chat, user, name }, api) => done(api.call("setChatMemberTag", { ...member(chat, user), tag: name })),
  leave: ({ chat }, api) => done(api.call("leaveChat", { chat_id: groupNumber(chat) })),

  async answer({ request, approve }, api) {
    const [, chat, user] = /^(-\d+)\/(\d+)$/.exec(request.flag) ?? [];
    if (!user) throw invalid("This is not a request to join a Telegram group.");
    const asker = { chat_id: Number(chat), user_id: Number(user) };
    await api.call(approve ? "approveChatJoinRequest" : "declineChatJoinRequest", asker);
  },

  async member({ chat, user }, api) {
    const found = await api.call("getChatMember", member(chat, user));
    return { user, name: nameOf(found.user), role: roleOf(found) };
  },

  download: ({ media, maxBytes }, _, context) => download(media, maxBytes, context),

  async raw({ name, params }, api, context) {
    if (!/^[a-z]+$/i.test(name)) throw invalid(`"${name}" is not the name of a Bot API method.`);
    if (RESERVED.test(name)) throw invalid(`${name} would disturb the bot's polling, so plugins cannot call it.`);
    if (!POSTS.test(name) || params.chat_id === undefined) return api.callAny(name, params);
    const id = Number(params.chat_id);
    if (!Number.isSafeInteger(id)) throw invalid(`Give ${name} a numeric chat_id, by which it can be paced.`);
    return (await throughOutbox({ type: "raw", name, params, chat: chatOf({ id }) }, api, context)).result;
  },
};

/** Carries out an action, waiting out one short 429. Rejects only with an `ActionError`. */
export async function perform<T extends ActionType>(action: Action<T>, api: BotApi, context: Context) {
  const performer: Performer<T> | undefined = PERFORMERS[action.type];
  if (!performer) throw new ActionError("unsupported", `Telegram has no "${action.type}" action for bots.`);
  try {
    return await performer(action, api, context).catch(async (error) => {
      const ms = error instanceof Refusal && error.retryAfterMs;
      if (!ms || ms > LONGEST_RETRY_MS) throw error;
      await pause(context.clock, ms + 10);
      return performer(action, api, context);
    });
  } catch (cause) {
    if (cause instanceof ActionError) throw cause;
    throw new ActionError("invalid", `This "${action.type}" action cannot be made: ${reasonOf(cause)}`, {
      cause,
    });
  }
}

/** A message that is gone already counts as deleted, as does a press, which never was one. */
export async function recall({ chat, id }: Action<"recall">, api: BotApi): Promise<undefined> {
  const message_id = messageNumber(id);
  if (message_id === undefined) return;
  await api.call("deleteMessage", { chat_id: chatNumber(chat), message_id }).catch((error) => {
    if (!saysThat(error, /message to delete not found/)) throw error;
  });
}

async function throughOutbox(action: Queued, { account }: BotApi, { queues, outbox }: Context) {
  const unit = queues.unit();
  const ticket = outbox.request(unit, account, action);
  await queues.commit(unit).catch((cause) => {
    throw new ActionError(cause instanceof QueueError ? "queue_full" : "unknown_outcome", cause.message, { cause });
  });
  return outbox.outcomeOf(ticket);
}

const done = (call: Promise<unknown>) => call.then(() => undefined);

const member = (chat: ChatId, user: UserId) => ({ chat_id: groupNumber(chat), user_id: userNumber(user) });
