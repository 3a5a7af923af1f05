import { scatter } from "./numbers.js";

const napcat = {
  app: "NapCat.Onebot",
  tokenScheme: "Bearer",
  format: "array",
  ownPostType: "message_sent",
  codes: { unknownAction: 1404, failed: 1200 },
  offlineNotice: true,
  messageId: (message, account) => scatter(message.serial + scatter(account.id)) & 0x7fffffff,
  sequenceFields: (sequence, id) => ({ message_seq: id, real_id: id, real_seq: String(sequence) }),
  mentionFields: () => ({}),
  imageFile: (md5) => `${md5.toUpperCase()}.png`,
  stringify: JSON.stringify,
};

const llbot = {
  ...napcat,
  app: "LLOneBot",
  offlineNotice: false,
  messageId: (message) => scatter(message.serial),
  sequenceFields: (sequence) => ({ message_seq: sequence }),
  mentionFields: (name) => ({ name }),
};

const lagrange = {
  ...napcat,
  app: "Lagrange.OneBot",
  apiRole: "Api",
  ownPostType: "message",
  codes: { unknownAction: 404, failed: 9000 },
  onlineNotice: true,
  heartbeatAlwaysOnline: true,
  messageId: (message) => (message.sequence << 16) | (scatter(message.serial) & 0xffff),
  sequenceFields: () => ({}),
  mentionFields: (name) => ({ name: `@${name}` }),
  imageFile: (_md5, url) => url,
  stringify: (value) =>
    JSON.stringify(value).replace(/[\u0080-\uffff]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`),
};

let shuffles = 0;

const gocq = {
  ...llbot,
  app: "go-cqhttp",
  tokenScheme: "Token",
  apiRole: "API",
  format: "string",
  codes: { unknownAction: 404, failed: 100 },
  messageId: (message) => ~scatter(message.serial),
  mentionFields: () => ({}),
  imageFile: (md5) => `${md5}.image`,
  // Go writes a map's keys in a new order each time.
  stringify(value) {
    const entries = Object.entries(value);
    const cut = ++shuffles % entries.length;
    return JSON.stringify(Object.fromEntries([...entries.slice(cut), ...entries.slice(0, cut).reverse()]));
  },
};

// These versions give no sequence at all, under a name that suggests one.
const idAsSequence = (_sequence, id) => ({ message_seq: id, real_id: id });

/** How the clients differ on the wire. */
export const DIALECTS = {
  napcat,
  "napcat-old": { ...napcat, sequenceFields: idAsSequence },
  llbot,
  "llbot-old": { ...llbot, sequenceFields: idAsSequence },
  lagrange,
  gocq,
};

/** Not a real client: OneBot 12 as its standard has it, with no extension. */
export const V12 = {
  ...napcat,
  app: "fake",
  offlineNotice: false,
  codes: { unknownAction: 10002, failed: 34000 },
  sequenceFields: () => ({}),
};
