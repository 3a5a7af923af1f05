import { Chat } from "./chat.js";
import { badRequest, forbidden } from "./refusal.js";

const ANONYMOUS_ADMIN = { id: 1087968824, is_bot: true, first_name: "Group", username: "GroupAnonymousBot" };
const GONE = ["left", "kicked"];

/** Whatever changes a member takes `{ by, quietly }`: who did it, and whether the bots go untold. */
export class Group extends Chat {
  topics = new Map();
  joinRequests = new Set();
  permissions = { can_send_messages: true, can_send_photos: true, can_invite_users: true };
  lastSpeaker;
  successor;
  #members = new Map();

  constructor(tg, bots, { type = "supergroup", admins = [], owner = "owner" } = {}) {
    super(tg, type === "group" ? -tg.nextId() : -1e12 - tg.nextId());
    this.owner = owner;
    this.chat = `tg:group:${this.id}`;
    this.wire = { id: this.id, type: type === "group" ? type : "supergroup", title: "A group" };
    if (type === "forum") this.wire.is_forum = true;
    for (const bot of bots) this.#members.set(bot.id, { status: "member" });
    for (const admin of admins) this.#members.set(tg.id(admin), { status: "administrator" });
    this.#members.set(tg.id(owner), { status: "creator" });
    tg.groups.set(this.id, this);
  }

  get bots() {
    return this.tg.fleet.filter((bot) => !GONE.includes(this.member(bot).status));
  }

  get admins() {
    return [...this.#members.keys()].filter((id) => this.isAdmin(id)).map((id) => this.member(id));
  }

  /** A person is a member unless something has changed that. */
  member(who) {
    const user = this.tg.user(who);
    return { user, ...(this.#members.get(user.id) ?? { status: user.is_bot ? "left" : "member" }) };
  }

  isAdmin(who) {
    return ["creator", "administrator"].includes(this.member(who).status);
  }

  /** Options: `topic`, `anonymous` (an admin who speaks as the group), and those of `post`. */
  say(person, content, { anonymous, ...options } = {}) {
    if (!anonymous) return this.post(person, content, options);
    return this.post(ANONYMOUS_ADMIN, content, { ...options, fields: { sender_chat: this.wire } });
  }

  album(person, ...contents) {
    return this.postAlbum(person, contents);
  }

  press(person, label, options) {
    return this.pressAs(person, label, options);
  }

  /** Opens a topic, and returns its id. */
  topic(name, opener = this.owner) {
    // Id 1 is the General topic's.
    this.add({ deleted: true });
    const opening = this.add({ from: this.tg.user(opener), fields: { forum_topic_created: { name } } });
    this.topics.set(opening.sharedId, opening);
    return opening.sharedId;
  }

  join(who, options) {
    this.change(who, { status: "member" }, { by: who, ...options });
  }

  leave(who, options) {
    this.change(who, { status: "left" }, { by: who, ...options });
  }

  kick(who, options) {
    this.change(who, { status: "kicked", until_date: 0 }, options);
  }

  promote(who, options) {
    this.change(who, { status: "administrator" }, options);
  }

  demote(who, options) {
    this.change(who, { status: "member" }, options);
  }

  /** Zero seconds is for ever. */
  restrict(who, seconds = 0, options = {}) {
    const until_date = seconds && this.tg.seconds() + seconds;
    this.change(who, { status: "restricted", is_member: true, can_send_messages: false, until_date }, options);
  }

  askToJoin(person, bio) {
    const from = this.tg.user(person);
    this.#members.set(from.id, { status: "left" });
    this.joinRequests.add(from.id);
    const request = { chat: this.wire, from, user_chat_id: from.id, date: this.tg.seconds(), bio };
    for (const bot of this.bots) if (this.isAdmin(bot)) bot.emit("chat_join_request", request);
  }

  /** Makes a supergroup of a basic group, and returns it. */
  migrate({ quietly } = {}) {
    const successor = new Group(this.tg, [], { owner: this.owner });
    successor.#members = new Map(this.#members);
    this.successor = successor;
    if (!quietly) {
      this.#announce(this.owner, { migrate_to_chat_id: successor.id });
      successor.#announce(this.owner, { migrate_from_chat_id: this.id });
    }
    return successor;
  }

  change(who, standing, { by = this.owner, quietly } = {}) {
    const old_chat_member = this.member(who);
    const { user } = old_chat_member;
    this.#members.set(user.id, standing);
    if (quietly) return;
    const [from, date] = [this.tg.user(by), this.tg.seconds()];
    const update = { chat: this.wire, from, date, old_chat_member, new_chat_member: this.member(who) };
    this.tg.fleet.find(({ id }) => id === user.id)?.emit("my_chat_member", update);
    for (const bot of this.bots) if (bot.id !== user.id && this.isAdmin(bot)) bot.emit("chat_member", update);
    const [was, is] = [old_chat_member, standing].map(({ status }) => !GONE.includes(status));
    if (was !== is) this.#announce(by, is ? { new_chat_members: [user] } : { left_chat_member: user });
  }

  /** Admins and bots without privacy mode hear everything. Of the others, at most one hears a message. */
  hearers({ text, quotes }) {
    const open = (bot) => !bot.privacy || this.isAdmin(bot);
    const shy = this.bots.filter((bot) => !open(bot));
    const [command, name] = /^\/\w+(?:@(\w+))?/.exec(text) ?? [];
    let chosen = shy.find((bot) => bot === quotes?.by);
    if (name) chosen ??= shy.find(({ username }) => username.toLowerCase() === name.toLowerCase());
    else if (command) chosen ??= shy.find((bot) => bot === this.lastSpeaker) ?? shy[0];
    return this.bots.filter((bot) => open(bot) || bot === chosen);
  }

  checkAccess(bot) {
    if (this.successor) {
      throw badRequest("group chat was upgraded to a supergroup chat", { migrate_to_chat_id: this.successor.id });
    }
    const { status } = this.member(bot);
    if (status === "kicked") throw forbidden(`bot was kicked from the ${this.wire.type} chat`);
    if (status === "left") throw forbidden(`bot is not a member of the ${this.wire.type} chat`);
  }

  maySpeak(bot) {
    return this.isAdmin(bot) || (this.permissions.can_send_messages && this.member(bot).can_send_messages !== false);
  }

  toWire(message, bot, nested) {
    const wire = super.toWire(message, bot, nested);
    // In a basic group even the date can differ between bots.
    return this.wire.type === "group" ? { ...wire, date: wire.date + (bot.id % 2) } : wire;
  }

  #announce(by, fields) {
    const message = this.add({ from: this.tg.user(by), fields });
    for (const bot of this.bots) bot.emit("message", this.toWire(message, bot));
  }
}
