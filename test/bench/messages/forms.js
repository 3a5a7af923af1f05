// The forms that traffic can take. `event` makes a message's frame, and `address` rewrites it for each account's copy.
import { toCq } from "../../support/fleet/content.js";

const text = (said) => ({ type: "text", data: { text: said } });

function picture(below) {
  const hex = (length) => Array.from({ length: length / 4 }, () => (4096 + below(61_440)).toString(16)).join("");
  const url = `https://multimedia.invalid/download?appid=1407&fileid=${hex(112)}&rkey=${hex(88)}`;
  return { type: "image", data: { summary: "", file: `${hex(32)}.jpg`, sub_type: 0, url, file_size: `${below(9e5)}` } };
}

/** Most messages are bare text. The others end with a face or a picture. */
function decorated(said, below) {
  const extra = [{ type: "face", data: { id: `${below(300)}` } }, picture(below)][below(6)];
  return extra ? [text(said), extra] : [text(said)];
}

/** NapCat's fields, in NapCat's order. */
const napcat = (message, raw_message, { group, person, card, sequence }) => ({
  self_id: 0,
  user_id: person,
  time: Math.floor(Date.now() / 1000),
  message_id: 0,
  message_seq: 0,
  real_id: 0,
  real_seq: sequence && String(sequence),
  message_type: "group",
  sender: { user_id: person, nickname: `群友${person % 1000}`, card, role: "member" },
  raw_message,
  font: 14,
  sub_type: "normal",
  message,
  message_format: typeof message === "string" ? "string" : "array",
  post_type: "message",
  group_id: group,
  group_name: `群${group}`,
});

const plain = {
  dialect: "napcat",
  /** In a line of chatter, at most. */
  words: 10,
  event: (said, facts) => napcat([text(said)], said, facts),
  address(copy, account, id) {
    copy.self_id = account;
    copy.message_id = copy.message_seq = copy.real_id = id;
  },
};

export const FORMS = {
  plain,
  long: { ...plain, words: 1000 },
  unnumbered: { ...plain, event: (said, facts) => plain.event(said, { ...facts, sequence: undefined }) },
  cq: {
    ...plain,
    event(said, facts, below) {
      const message = toCq(decorated(said, below));
      return napcat(message, message, facts);
    },
  },
  pictures: {
    ...plain,
    event(said, facts, below) {
      const message = [text(said), ...Array.from({ length: 1 + below(9) }, () => picture(below))];
      return napcat(message, toCq(message), facts);
    },
  },
  v12: {
    dialect: "v12",
    words: plain.words,
    event: (said, { group, person }) => ({
      id: "",
      self: { platform: "qq", user_id: "" },
      time: Math.floor(Date.now() / 1000),
      type: "message",
      detail_type: "group",
      sub_type: "",
      message_id: "",
      message: [text(said)],
      alt_message: said,
      group_id: `${group}`,
      user_id: `${person}`,
    }),
    address(copy, account, id) {
      copy.self.user_id = `${account}`;
      copy.id = copy.message_id = `${id}`;
    },
  },
};
