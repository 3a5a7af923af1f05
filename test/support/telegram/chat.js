import { until } from "../fleet/until.js";
import { compose, mediaFields } from "./content.js";

/** What private chats and groups share. Subclasses give `wire`, `hearers` and `checkAccess`. */
export class Chat {
  /** Everything ever posted, in order. */
  messages = [];
  #unread = [];
  #byId = new Map();
  #lastId = 0;

  constructor(tg, id) {
    this.tg = tg;
    this.id = id;
  }

  /** The messages that have not been deleted. */
  get visible() {
    return this.messages.filter(({ deleted }) => !deleted);
  }

  /** The latest of those that a bot sent. */
  get last() {
    return this.visible.findLast(({ by }) => by);
  }

  async replies(count = 1) {
    await until(
      () => this.#unread.length >= count,
      () => `${count} replies in ${this.chat}, and got ${JSON.stringify(this.#unread.map(({ text }) => text))}`,
    );
    return this.#unread.splice(0);
  }

  async texts(count) {
    return (await this.replies(count)).map(({ text }) => text);
  }

  /** A person's message. `to` names the bots that get it, whatever their privacy; `fields` are added on the wire. */
  post(person, content, { to, ...options } = {}) {
    const message = this.add({ from: this.tg.user(person), ...compose(this.tg, content), ...options });
    for (const bot of to ?? this.hearers(message)) bot.emit("message", this.toWire(message, bot));
    return message;
  }

  postAlbum(person, contents) {
    const fields = { media_group_id: `${this.tg.nextId()}` };
    return contents.map((content) => this.post(person, content, { fields }));
  }

  /** Presses a button of the latest message that has it, or of `on`, a reply as it was. */
  pressAs(person, label, { on } = {}) {
    const find = ({ keyboard }) => keyboard?.flat().find(({ text }) => text === label);
    const message = on ?? this.visible.findLast(find);
    const button = message && find(message);
    if (!button) throw new Error(`There is no button "${label}". The last has ${JSON.stringify(this.last?.buttons)}.`);
    const press = { id: `${this.tg.nextId()}`, at: this.tg.now(), answered: false };
    message.by.presses.set(press.id, press);
    message.by.emit("callback_query", {
      id: press.id,
      from: this.tg.user(person),
      message: this.toWire(message, message.by),
      chat_instance: `${this.id}`,
      data: button.callback_data,
    });
    return press;
  }

  add(fields) {
    const message = { date: this.tg.seconds(), ids: new Map(), ...fields };
    if (this.wire.type === "supergroup") message.sharedId = ++this.#lastId;
    if (this.tg.record) this.messages.push(message);
    return message;
  }

  /** Only in a supergroup do all bots know a message by one id. */
  idFor(message, bot) {
    if (!message.ids.has(bot)) {
      const id = message.sharedId ?? ++bot.lastMessageId;
      message.ids.set(bot, id);
      if (this.tg.record) this.#byId.set(message.sharedId ?? `${bot.id} ${id}`, message);
    }
    return message.ids.get(bot);
  }

  find(bot, id) {
    const message = this.#byId.get(this.wire.type === "supergroup" ? Number(id) : `${bot.id} ${id}`);
    return message?.deleted ? undefined : message;
  }

  /** Notes that a bot has sent or edited a message. */
  show(message, edited) {
    message.id = this.idFor(message, message.by);
    message.buttons = message.keyboard?.map((row) => row.map(({ text }) => text));
    this.tg.sent++;
    if (this.tg.record) this.#unread.push({ ...message, edited });
    this.tg.onSend?.(message, this);
    return this.toWire(message, message.by);
  }

  toWire(message, bot, nested = false) {
    const { from, date, text, entities, media, keyboard, topic, quotes, fields } = message;
    const wire = { message_id: this.idFor(message, bot), from, chat: this.wire, date };
    if (media) Object.assign(wire, mediaFields(this.tg, bot, media));
    if (text) wire[media ? "caption" : "text"] = text;
    if (entities?.length) wire[media ? "caption_entities" : "entities"] = entities;
    if (keyboard) wire.reply_markup = { inline_keyboard: keyboard };
    // In a topic, a message that quotes nothing quotes the topic's opening. Elsewhere a quote starts a thread too.
    const quoted = quotes ?? this.topics?.get(topic);
    if (quoted && !nested) wire.reply_to_message = this.toWire(quoted, bot, true);
    if (topic) Object.assign(wire, { message_thread_id: topic, is_topic_message: true });
    else if (quotes?.sharedId) wire.message_thread_id = quotes.sharedId;
    return fields ? { ...wire, ...fields } : wire;
  }
}
