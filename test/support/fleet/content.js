// A part of a message that differs between copies is a function of the account that gets the copy.

/** Mentions an account, a person or "all". */
export const at = (who) => (account, qq) => {
  if (who === "all") return { type: "at", data: { qq: "all" } };
  const id = qq.id(who);
  return { type: "at", data: { qq: String(id), ...account.dialect.mentionFields(qq.nameOf(id)) } };
};

/** Quotes a message or a reply by each account's own id. An account that never got it drops the segment. */
export const quote = (quoted) => (account) => {
  const message = quoted.message ?? quoted;
  return message.knownTo(account) ? { type: "reply", data: { id: String(message.idFor(account)) } } : [];
};

/** A picture. Unless `url` is given, each account gets its own, which leads nowhere. */
export const image = (md5, url) => (account) => {
  const own = url ?? `https://images.invalid/${md5}?rkey=${account.id}`;
  return { type: "image", data: { file: account.dialect.imageFile(md5, own), url: own } };
};

export function segmentsFor(content, account, qq) {
  return [content].flat().flatMap((part) => {
    if (typeof part === "string") return { type: "text", data: { text: part } };
    return typeof part === "function" ? part(account, qq) : part;
  });
}

const ESCAPES = { "&": "&amp;", "[": "&#91;", "]": "&#93;", ",": "&#44;" };
const CHARACTERS = Object.fromEntries(Object.entries(ESCAPES).map((pair) => pair.reverse()));
const encode = (value, special) => String(value).replace(special, (character) => ESCAPES[character]);
const decode = (value) => value.replace(/&(?:amp|#91|#93|#44);/g, (entity) => CHARACTERS[entity]);

export function toCq(segments) {
  const write = ({ type, data }) => {
    if (type === "text") return encode(data.text, /[&[\]]/g);
    const fields = Object.entries(data).map(([key, value]) => `${key}=${encode(value, /[&[\],]/g)}`);
    return `[CQ:${[type, ...fields].join(",")}]`;
  };
  return segments.map(write).join("");
}

/** The segments that a client makes of a send's parameters: the CQ codes in a string act. */
export function sentSegments({ message, auto_escape }) {
  if (typeof message !== "string") return [message].flat();
  if (auto_escape) return [{ type: "text", data: { text: message } }];
  return message.split(/\[CQ:([^\]]+)\]/).flatMap((piece, index) => {
    if (index % 2 === 0) return piece ? { type: "text", data: { text: decode(piece) } } : [];
    const [type, ...fields] = piece.split(",");
    return { type, data: Object.fromEntries(fields.map((field) => field.split(/=(.*)/s, 2).map(decode))) };
  });
}

export const textOf = (segments) => segments.map(({ type, data }) => (type === "text" ? data.text : "")).join("");
