import { quote, segmentsFor, textOf, toCq } from "./content.js";
import { nextNumber } from "./numbers.js";
import { until } from "./until.js";

/** Something that happened, of which each account can be given its own copy. */
export class Copies {
  constructor(copyFor) {
    this.copyFor = copyFor;
  }

  deliver(...accounts) {
    for (const account of accounts) account.hear(this.copyFor(account));
    return this;
  }
}

/** A request, which each account must answer with its own flag. `answers` holds `{ by, approve }`. */
export class Request extends Copies {
  answers = [];
  #serial = nextNumber();

  constructor(fields, onApproval = () => {}) {
    super((account) => {
      account.requests.set(this.flagFor(account), this);
      return { post_type: "request", ...fields, flag: this.flagFor(account) };
    });
    this.onApproval = onApproval;
  }

  flagFor(account) {
    return `${this.#serial}|${account.id}`;
  }
}

class Message {
  serial = nextNumber();
  #qq;
  #chat;
  #content;

  constructor(qq, chat, content, { sender, sequence, time }) {
    this.#qq = qq;
    this.#chat = chat;
    this.#content = content;
    Object.assign(this, { sender, sequence, time });
  }

  get chat() {
    return this.#chat;
  }

  idFor(account) {
    return account.dialect.messageId(this, account);
  }

  knownTo(account) {
    return account.messages.get(this.idFor(account)) === this;
  }

  /** This account's copy. Change it and pass it to `account.emit` for a frame that no dialect writes. */
  copyFor(account) {
    const { dialect } = account;
    const id = this.idFor(account);
    const segments = segmentsFor(this.#content, account, this.#qq);
    return {
      time: this.time,
      post_type: this.sender === account.id ? dialect.ownPostType : "message",
      user_id: this.sender,
      message_id: id,
      ...dialect.sequenceFields(this.sequence, id),
      ...this.#chat.fieldsFor(this.sender),
      message: dialect.format === "string" ? toCq(segments) : segments,
      raw_message: toCq(segments),
      font: 0,
    };
  }

  deliver(...accounts) {
    for (const account of accounts) {
      if (account.hear(this.copyFor(account))) account.messages.set(this.idFor(account), this);
    }
    return this;
  }
}

/** What groups and private chats share. A subclass gives `accounts`, `fieldsFor` and `refusalOf`. */
export class Chat {
  /** The sends that QQ turned down, as `{ by, text, reason }`. */
  refused = [];
  #replies = [];
  #listeners = new Set();
  // Close to where the low 16 bits wrap, which is all that Lagrange gives.
  #sequence = 0x2fffa;

  constructor(qq) {
    this.qq = qq;
  }

  /** Waits for `count` replies, then takes all there are: `{ by, text, segments, quoted, message }`. */
  async replies(count, timeoutMs) {
    const missing = () =>
      `${count} replies, but got ${JSON.stringify(this.#replies.map(({ text }) => text))}` +
      ` and refused ${JSON.stringify(this.refused.map(({ text, reason }) => `${text} (${reason})`))}`;
    await until(() => this.#replies.length >= count, missing, timeoutMs);
    return this.#replies.splice(0);
  }

  /** Calls back with each reply as it comes, until the result is called. */
  onReply(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async texts(count, timeoutMs) {
    return (await this.replies(count, timeoutMs)).map(({ text }) => text);
  }

  post(who, content, { to, time = this.qq.seconds() } = {}) {
    const sender = this.qq.id(who);
    const message = new Message(this.qq, this, content, { sender, sequence: ++this.#sequence, time });
    return message.deliver(...(to ?? this.accounts.filter((account) => account.id !== sender || account.reportsOwn)));
  }

  /** An account's send. Returns the message, or nothing if QQ refuses it. */
  accept(by, segments) {
    const text = textOf(segments);
    const quotedId = segments.find(({ type }) => type === "reply")?.data.id;
    const quoted = by.messages.get(Number(quotedId));
    const reason = by.online ? this.refusalOf(by) : "offline";
    if (reason) return void this.refused.push({ by, text, reason });

    // A quote by another account's id is lost, as it is on QQ.
    const content = [...(quoted ? [quote(quoted)] : []), ...segments.filter(({ type }) => type !== "reply")];
    const message = this.post(by, content);
    by.messages.set(message.idFor(by), message);
    this.#replies.push({ by, text, segments, quoted, message });
    for (const listener of this.#listeners) listener(this.#replies.at(-1));
    return message;
  }
}

export class PrivateChat extends Chat {
  constructor(qq, account, person) {
    super(qq);
    this.accounts = [account];
    this.person = person;
  }

  /** Options: `to`, `time`. */
  say(content, options) {
    return this.post(this.person, content, options);
  }

  askToBeFriends({ comment = "", to = this.accounts } = {}) {
    return new Request({ time: this.qq.seconds(), request_type: "friend", user_id: this.person, comment }).deliver(
      ...to,
    );
  }

  recall(message, { to = this.accounts } = {}) {
    const fields = { time: this.qq.seconds(), post_type: "notice", notice_type: "friend_recall" };
    return new Copies((account) => ({
      ...fields,
      user_id: message.sender,
      message_id: message.idFor(account),
    })).deliver(...to);
  }

  fieldsFor(sender) {
    return {
      message_type: "private",
      sub_type: "friend",
      sender: { user_id: sender, nickname: this.qq.nameOf(sender) },
    };
  }

  refusalOf() {}
}
