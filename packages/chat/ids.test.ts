import { expect, test } from "vitest";
import { groupChat, isChatId, isUserId, privateChat, topicChat, userId, withoutTopic } from "./ids.ts";

test("one number on two platforms is two people, with two private chats", () => {
  expect([userId("qq", 12345), userId("tg", 12345)].map(privateChat)).toEqual(["qq:private:12345", "tg:private:12345"]);
});

test("a topic is a chat of its own inside its group", () => {
  const group = groupChat("tg", -100123);
  expect(topicChat(group, 7)).toBe("tg:group:-100123/7");
  expect([topicChat(group, 7), group, "qq:group:1"].map(withoutTopic)).toEqual([group, group, "qq:group:1"]);
});

test("only well-formed ids pass", () => {
  const chats = ["qq:group:1", "tg:private:42", "tg:group:-5", "tg:group:-100123/7"];
  expect([...chats, "qq:group:1/7", "tg:group:5", "tg:private:42/7", "tg:42", 5].filter(isChatId)).toEqual(chats);
  expect(["qq:1", "tg:42", "tg:-100123", "qq:-1", "42", "tg:"].filter(isUserId)).toEqual([
    "qq:1",
    "tg:42",
    "tg:-100123",
  ]);
});
