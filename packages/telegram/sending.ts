import type { AccountId, Action, ChatId } from "#chat";
import type { Item } from "#queues";
import type { BotApi } from "./api.ts";
import type { Context } from "./context.ts";
import { saysThat } from "./errors.ts";
import { MEDIA_KINDS } from "./handles.ts";
import { chatNumber, topicNumber } from "./ids.ts";
import { sourceFor } from "./media.ts";
import type { OutboxRow } from "./outbox.ts";
import { type Part, partsOf, render } from "./parts.ts";
import { type Dated, panelKey } from "./records.ts";

/** The ids of the parts that have been sent. To have this at all means that editing is no longer tried. */
export type Progress = readonly number[];

/** What was last shown under a panel's key. */
interface Shown extends Dated {
  readonly account: AccountId;
  readonly ids: readonly number[];
  readonly editable: boolean;
}

interface Sender {
  readonly api: BotApi;
  readonly context: Context;
  readonly item: Item<OutboxRow, Progress>;
  /** Makes a call in its turn. */
  paced<T>(call: () => Promise<T>): Promise<T>;
}

/** Sends what is left of a message, and gives the id of its first part. */
export async function send({ chat, segments, panel }: Action<"send">, sender: Sender): Promise<number | undefined> {
  const parts = partsOf(chat, segments);
  if (!panel) return (await sendParts(chat, parts, sender))[0];

  const { api, item, context } = sender;
  const key = panelKey(chat, panel.key);
  const shown = (await item.unit.read(key)) as Shown | undefined;
  const text = parts.length === 1 && !parts[0]?.attachment ? parts[0] : undefined;
  const target = shown?.editable && shown.account === api.account && !panel.fresh && !item.progress && shown.ids[0];
  const edited = text && target && (await edit(chat, target, text, sender));
  const ids = edited ? [target] : await sendParts(chat, parts, sender);
  item.unit.set(key, { account: api.account, ids, editable: !!text, at: context.clock.wall() } satisfies Shown);
  if (shown && !edited && context.bots.has(shown.account)) {
    for (const id of shown.ids) context.outbox.enqueue(item.unit, shown.account, { type: "recall", chat, id: `${id}` });
  }
  return ids[0];
}

async function sendParts(chat: ChatId, parts: readonly Part[], sender: Sender): Promise<number[]> {
  const ids = [...(sender.item.progress ?? [])];
  for (const part of parts.slice(ids.length)) {
    ids.push(await sendPart(chat, part, sender));
    if (ids.length < parts.length) await sender.item.checkpoint(ids);
  }
  return ids;
}

async function sendPart(chat: ChatId, part: Part, sender: Sender): Promise<number> {
  const { api, context } = sender;
  const { attachment, quote } = part;
  const { chat_id, text, entities, reply_markup } = await contentOf(chat, part, sender);
  const params = {
    chat_id,
    text,
    entities,
    reply_markup,
    message_thread_id: topicNumber(chat),
    reply_parameters: quote === undefined ? undefined : { message_id: quote, allow_sending_without_reply: true },
  };
  if (!attachment) return (await sender.paced(() => api.call("sendMessage", params))).message_id;

  const { kind } = attachment;
  const media = { [kind]: await sourceFor(api, attachment.source, context) };
  const caption = text.trim() ? { caption: text, caption_entities: entities } : undefined;
  const all = { ...params, text: undefined, entities: undefined, ...caption, ...media };
  const method = kind === "sticker" ? "sendSticker" : MEDIA_KINDS[kind].method;
  return Object(await sender.paced(() => api.callAny(method, all))).message_id;
}

/** Whether the message now shows the part. */
async function edit(chat: ChatId, id: number, part: Part, sender: Sender): Promise<boolean> {
  const params = { ...(await contentOf(chat, part, sender)), message_id: id };
  try {
    await sender.paced(() => sender.api.call("editMessageText", params));
    return true;
  } catch (error) {
    if (saysThat(error, /message is not modified/)) return true;
    if (!saysThat(error, /message to edit not found|message can't be edited|MESSAGE_ID_INVALID/)) throw error;
    // Otherwise a group at its limit would spend each new turn on this edit.
    await sender.item.checkpoint([]);
    return false;
  }
}

async function contentOf(chat: ChatId, { pieces, keyboard }: Part, { api, context }: Sender) {
  const mentioned = pieces.flatMap((piece) => (typeof piece === "string" ? [] : piece.user));
  const names = mentioned.length > 0 ? await context.people.namesOf(mentioned, chat, api) : undefined;
  const { text, entities } = render(pieces, names);
  return { chat_id: chatNumber(chat), text, entities, reply_markup: keyboard && { inline_keyboard: keyboard } };
}
