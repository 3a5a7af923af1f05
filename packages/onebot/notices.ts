import type { AccountId, Notice, Request } from "#chat";
import { groupOf, privateOf, userOf } from "./ids.ts";
import { decodeMedia } from "./segments-in.ts";
import { type Fields, malformed, toFields, toId, toKey, toNumber, toText } from "./wire.ts";

export function decodeNotice(raw: Fields, self: number, time: number): Notice {
  const name = toKey(raw.notice_type);
  const subType = toKey(raw.sub_type);
  const group = toId(raw.group_id);
  const user = toId(raw.user_id);
  const operator = toId(raw.operator_id);
  if (!name) throw malformed("a notice has no type");

  const about = (subject: number, by = operator, peer = user || self) => {
    if (name.startsWith("group_") && !group) throw malformed("a group notice names no group");
    const chat = group ? groupOf(group) : privateOf(peer);
    const people = { user: userOf(subject), operator: by ? userOf(by) : undefined };
    return { kind: "notice", account: userOf(self), chat, ...people, time, raw } as const;
  };
  const someone = (id: number) => {
    if (!id) throw malformed("a notice names no user");
    return id;
  };

  switch (name) {
    case "group_increase":
      return { ...about(someone(user)), type: "joined" };
    case "group_dismiss":
      return { ...about(self, operator || user), type: "left" };
    case "group_decrease":
      if (subType === "disband") return { ...about(self), type: "left" };
      if (subType === "kick_me") return { ...about(self), type: "kicked" };
      return { ...about(someone(user)), type: subType === "kick" ? "kicked" : "left" };
    case "group_admin":
      return { ...about(someone(user)), type: subType === "set" ? "promoted" : "demoted" };
    case "group_ban": {
      const lifted = subType === "lift_ban";
      if (toNumber(raw.user_id) === 0) return { ...about(operator), type: lifted ? "all-unmuted" : "all-muted" };
      const seconds = toId(raw.duration);
      const subject = about(someone(user));
      return lifted || !seconds ? { ...subject, type: "unmuted" } : { ...subject, type: "muted", seconds };
    }
    case "group_recall":
    case "friend_recall":
      return { ...about(user), type: "recalled", id: toText(raw.message_id) };
    case "group_upload":
    case "offline_file":
      return { ...about(someone(user)), type: "uploaded", file: decodeMedia("file", toFields(raw.file)) };
    case "friend_add":
      return { ...about(someone(user)), type: "friend-added" };
  }
  if (name === "notify" && subType === "poke") {
    // In a private chat NapCat's `user_id` is the other person, whoever poked.
    const target = someone(toId(raw.target_id));
    return { ...about(target, toId(raw.sender_id) || user, user && user !== self ? user : target), type: "poked" };
  }
  // A subject must be the same in every copy, so in a group it cannot default to the account.
  const subject = about(user || operator || (group ? 0 : self));
  return { ...subject, type: "other", name: name === "notify" ? `notify.${subType}` : name };
}

export function decodeRequest(raw: Fields, account: AccountId, time: number): Request {
  const user = toId(raw.user_id);
  const group = toId(raw.group_id);
  const flag = toText(raw.flag);
  const friend = raw.request_type === "friend";
  if (!user || !flag || !(friend || (raw.request_type === "group" && group))) {
    throw malformed("a request lacks its type, user, group or flag");
  }
  const type = friend ? "friend" : raw.sub_type === "invite" ? "invite" : "join";
  const chat = friend ? privateOf(user) : groupOf(group);
  return { kind: "request", type, account, chat, user: userOf(user), time, raw, comment: toText(raw.comment), flag };
}
