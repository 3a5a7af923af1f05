import { Chat, Copies, Request } from "./chat.js";
import { nextNumber } from "./numbers.js";

/** Every event takes the option `to`, and those with an operator `by`, which is the owner unless given. */
export class Group extends Chat {
  allMuted = false;
  #members = new Map();
  #owner;

  constructor(qq, members, { id = nextNumber(), owner = "owner", admins = [] } = {}) {
    super(qq);
    this.id = id;
    this.#owner = owner;
    for (const who of members) this.#add(who);
    for (const who of admins) this.#add(who).role = "admin";
    this.#add(owner).role = "owner";
  }

  get accounts() {
    return this.qq.fleet.filter((account) => this.has(account));
  }

  get members() {
    return [...this.#members.values()];
  }

  has(who) {
    return this.#members.has(this.qq.id(who));
  }

  /** As `get_group_member_info` gives it. */
  member(who) {
    return this.#members.get(this.qq.id(who));
  }

  isAdmin(who) {
    return this.has(who) && this.member(who).role !== "member";
  }

  /** Whoever speaks is taken to be a member. Options: `to`, `time`. */
  say(who, content, options) {
    this.#add(who);
    return this.post(who, content, options);
  }

  recall(recalled, options) {
    const message = recalled.message ?? recalled;
    const fields = (account) => ({ message_id: message.idFor(account) });
    return this.#notice("group_recall", message.sender, fields, { by: message.sender, ...options });
  }

  /** Zero seconds lifts the mute. */
  mute(who, seconds, options) {
    this.#add(who).shut_up_timestamp = seconds && this.qq.seconds() + seconds;
    return this.#notice(
      "group_ban",
      who,
      () => ({ sub_type: seconds ? "ban" : "lift_ban", duration: seconds }),
      options,
    );
  }

  muteAll(on = true, options = {}) {
    this.allMuted = on;
    return this.#notice("group_ban", 0, () => ({ sub_type: on ? "ban" : "lift_ban", duration: on ? -1 : 0 }), options);
  }

  promote(who, options) {
    this.#add(who).role = "admin";
    return this.#notice("group_admin", who, () => ({ sub_type: "set", operator_id: undefined }), options);
  }

  demote(who, options) {
    this.#add(who).role = "member";
    return this.#notice("group_admin", who, () => ({ sub_type: "unset", operator_id: undefined }), options);
  }

  join(who, options) {
    this.#add(who);
    return this.#notice("group_increase", who, () => ({ sub_type: "approve" }), options);
  }

  leave(who, options) {
    return this.#remove(who, () => ({ sub_type: "leave" }), { by: who, ...options });
  }

  kick(who, options) {
    return this.#remove(who, ({ id }) => ({ sub_type: id === this.qq.id(who) ? "kick_me" : "kick" }), options);
  }

  poke(who, target, options) {
    const fields = () => ({ sub_type: "poke", target_id: this.qq.id(target), operator_id: undefined });
    return this.#notice("notify", who, fields, options);
  }

  /** Reaches the accounts that are admins. The person joins if one of them approves. */
  askToJoin(who, { comment = "", to = this.accounts.filter((account) => this.isAdmin(account)) } = {}) {
    return this.#request("add", who, comment, (by) => this.join(who, { by })).deliver(...to);
  }

  invite(account, { by = this.#owner, to = [account] } = {}) {
    return this.#request("invite", by, "", () => this.join(account, { by })).deliver(...to);
  }

  fieldsFor(sender) {
    const { nickname = this.qq.nameOf(sender), card = "", role = "member" } = this.member(sender) ?? {};
    const fields = { message_type: "group", sub_type: "normal", group_id: this.id };
    return { ...fields, sender: { user_id: sender, nickname, card, role } };
  }

  refusalOf(account) {
    if (!this.has(account)) return "not a member";
    if (this.member(account).shut_up_timestamp > this.qq.seconds()) return "muted";
    if (this.allMuted && !this.isAdmin(account)) return "muted";
  }

  #add(who) {
    const id = this.qq.id(who);
    if (!this.has(id)) {
      const names = { nickname: this.qq.nameOf(id), card: "" };
      this.#members.set(id, { group_id: this.id, user_id: id, ...names, role: "member", shut_up_timestamp: 0 });
    }
    return this.member(id);
  }

  #remove(who, fieldsFor, options) {
    const to = this.accounts;
    this.#members.delete(this.qq.id(who));
    return this.#notice("group_decrease", who, fieldsFor, { to, ...options });
  }

  #notice(type, who, fieldsFor, { by = this.#owner, to = this.accounts } = {}) {
    const ids = { group_id: this.id, user_id: this.qq.id(who), operator_id: this.qq.id(by) };
    const fields = { time: this.qq.seconds(), post_type: "notice", notice_type: type, ...ids };
    return new Copies((account) => ({ ...fields, ...fieldsFor(account) })).deliver(...to);
  }

  #request(type, who, comment, onApproval) {
    const ids = { group_id: this.id, user_id: this.qq.id(who) };
    return new Request({ time: this.qq.seconds(), request_type: "group", sub_type: type, ...ids, comment }, onApproval);
  }
}
