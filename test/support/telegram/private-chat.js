import { Chat } from "./chat.js";
import { forbidden } from "./refusal.js";

/** One person's chat with one bot. */
export class PrivateChat extends Chat {
  #bot;
  #person;
  #blocked = false;

  constructor(bot, person) {
    super(bot.tg, bot.tg.id(person));
    this.#bot = bot;
    this.#person = person;
    this.chat = `tg:private:${this.id}`;
    this.wire = { id: this.id, type: "private", first_name: person };
  }

  say(content, options) {
    return this.post(this.#person, content, options);
  }

  album(...contents) {
    return this.postAlbum(this.#person, contents);
  }

  press(label, options) {
    return this.pressAs(this.#person, label, options);
  }

  /** With `quietly`, the bot is not told. */
  block(options) {
    this.#setBlocked(true, options);
  }

  unblock(options) {
    this.#setBlocked(false, options);
  }

  hearers() {
    return [this.#bot];
  }

  checkAccess() {
    if (this.#blocked) throw forbidden("bot was blocked by the user");
  }

  #setBlocked(blocked, { quietly } = {}) {
    this.#blocked = blocked;
    const member = (isBlocked) => ({ user: this.#bot.user, status: isBlocked ? "kicked" : "member" });
    if (quietly) return;
    this.#bot.emit("my_chat_member", {
      chat: this.wire,
      from: this.tg.user(this.#person),
      date: this.tg.seconds(),
      old_chat_member: member(!blocked),
      new_chat_member: member(blocked),
    });
  }
}
