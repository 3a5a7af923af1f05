import { expect, test } from "vitest";
import { decodeNotice } from "./notices.ts";

const SELF = 1;
const inGroup = { group_id: 9, user_id: 2, operator_id: 3 };
const poke = { notice_type: "notify", sub_type: "poke" };

test.each([
  [
    { notice_type: "group_increase", operator_id: 0 },
    { type: "joined", user: "qq:2", operator: undefined },
  ],
  [
    { notice_type: "group_decrease", sub_type: "leave" },
    { type: "left", user: "qq:2" },
  ],
  [
    { notice_type: "group_decrease", sub_type: "kick" },
    { type: "kicked", user: "qq:2", operator: "qq:3" },
  ],
  [
    { notice_type: "group_decrease", sub_type: "kick_me" },
    { type: "kicked", user: "qq:1" },
  ],
  [
    { notice_type: "group_decrease", sub_type: "disband" },
    { type: "left", user: "qq:1" },
  ],
  [{ notice_type: "group_dismiss" }, { type: "left", user: "qq:1" }],
  [{ notice_type: "group_admin", sub_type: "unset" }, { type: "demoted" }],
  [
    { notice_type: "group_ban", sub_type: "ban", duration: 60 },
    { type: "muted", seconds: 60 },
  ],
  [{ notice_type: "group_ban", sub_type: "lift_ban", duration: 60 }, { type: "unmuted" }],
  [
    { notice_type: "group_ban", sub_type: "ban", user_id: 0, duration: -1 },
    { type: "all-muted", user: "qq:3" },
  ],
  [{ notice_type: "group_ban", sub_type: "lift_ban", user_id: "0" }, { type: "all-unmuted" }],
  [
    { notice_type: "group_recall", message_id: -5 },
    { type: "recalled", id: "-5", user: "qq:2" },
  ],
  [{ notice_type: "group_upload", file: { id: "f", name: "a", size: 4 } }, { file: { ref: "f", name: "a", size: 4 } }],
  [
    { ...poke, target_id: 4 },
    { type: "poked", user: "qq:4", operator: "qq:2" },
  ],
  [
    { notice_type: "notify", sub_type: "honor" },
    { type: "other", name: "notify.honor" },
  ],
])("in a group, %j", (fields, expected) => {
  expect(decodeNotice({ ...inGroup, ...fields }, SELF, 5)).toMatchObject({ chat: "qq:group:9", time: 5, ...expected });
});

test.each([
  [
    { ...poke, user_id: 2, target_id: SELF },
    { user: "qq:1", operator: "qq:2" },
  ],
  [
    { ...poke, user_id: SELF, target_id: 2 },
    { user: "qq:2", operator: "qq:1" },
  ],
  [
    { ...poke, user_id: 2, sender_id: SELF, target_id: 2 },
    { user: "qq:2", operator: "qq:1" },
  ],
  [{ notice_type: "friend_add", user_id: 2 }, { type: "friend-added" }],
  [
    { notice_type: "friend_recall", user_id: 2, message_id: 7 },
    { type: "recalled", id: "7" },
  ],
])("in private, %j", (fields, expected) => {
  expect(decodeNotice(fields, SELF, 5)).toMatchObject({ chat: "qq:private:2", ...expected });
});

test("a mute that names nobody is not a mute of everybody", () => {
  expect(() => decodeNotice({ notice_type: "group_ban", group_id: 9, duration: 5 }, SELF, 5)).toThrow("no user");
});
