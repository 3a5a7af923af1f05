// OneBot 12 with nothing beyond its standard. The fake's world is written in OneBot 11's terms, so this translates.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { WebSocket } from "ws";
import { perform } from "./actions.js";
import { loopbackUrl } from "./loopback.js";

const selfOf = (account) => ({ platform: "qq", user_id: `${account.id}` });
const ok = (data) => ({ status: "ok", retcode: 0, data, message: "" });
const failed = (retcode, message) => ({ status: "failed", retcode, data: null, message });

/**
 * One socket, for one account or several.
 * Options, which its first account's fill in: `url`, `token`, `redialMs`, `listener`, `tellsStatus`.
 */
export class V12Client {
  accounts = [];
  /** Uploads by their ids, each as its parameters. */
  files = new Map();
  socket;
  #qq;
  #options;
  #connecting;
  #redial;

  constructor(options = {}) {
    this.#options = options;
  }

  add(account, qq, defaults) {
    this.accounts.push(account);
    this.#qq = qq;
    this.#options = { ...defaults, ...this.#options };
    return this;
  }

  get connected() {
    return this.socket?.readyState === WebSocket.OPEN;
  }

  connect(changes) {
    const { listener } = Object.assign(this.#options, changes);
    this.#connecting ??= (listener ? listener.serve((socket) => this.#greet(socket)) : this.#dial()).finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  disconnect() {
    const { socket } = this;
    clearTimeout(this.#redial);
    this.socket = undefined;
    this.#options.listener?.withdraw();
    socket?.terminate();
  }

  tellStatus(accounts) {
    this.emit({ type: "meta", detail_type: "status_update", status: this.#status(accounts) });
  }

  /** Sends any event, filling in what all have. */
  emit(event) {
    if (!event) return false;
    return this.sendRaw(JSON.stringify({ id: randomUUID(), time: this.#qq.seconds() + 0.25, sub_type: "", ...event }));
  }

  sendRaw(frame) {
    if (this.connected) this.socket.send(frame);
    return this.connected;
  }

  async #dial() {
    const { token, redialMs } = this.#options;
    const url = loopbackUrl(this.#options.url.replace("/v11", "/v12"));
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const socket = new WebSocket(url, "12.fake", { headers, perMessageDeflate: false, handshakeTimeout: 10_000 });
    this.socket = socket;
    socket.on("error", () => {}).on("open", () => this.#greet(socket));
    socket.on("close", () => {
      if (redialMs === undefined || socket !== this.socket) return;
      this.#redial = setTimeout(() => this.connect().catch(() => {}), redialMs);
    });
    await once(socket, "open");
  }

  #greet(socket) {
    this.socket = socket;
    socket.on("message", (frame) => this.#answer(socket, JSON.parse(frame)));
    const version = { impl: "fake", version: "1.0.0", onebot_version: "12" };
    this.emit({ type: "meta", detail_type: "connect", version });
    if (this.#options.tellsStatus !== false) this.tellStatus(this.accounts);
  }

  #status(accounts) {
    return { good: true, bots: accounts.map((account) => ({ self: selfOf(account), online: account.online })) };
  }

  #answer(socket, request) {
    const { action, params, echo, self } = request;
    const respond = (response) => socket.send(JSON.stringify({ ...response, echo }));
    const account = this.accounts.find(({ id }) => self?.platform === "qq" && self.user_id === `${id}`);
    if (typeof echo !== "string" || typeof params !== "object") respond(failed(10001, "bad request"));
    else if (action === "get_status") respond(ok(this.#status(this.accounts)));
    else if (account) account.answer(socket, request);
    else respond(self ? failed(10102, "unknown self") : failed(10101, "who am I"));
  }
}

const NOTICES = {
  group_increase: "group_member_increase",
  group_decrease: "group_member_decrease",
  group_recall: "group_message_delete",
  friend_recall: "private_message_delete",
};
const SUB_TYPES = { approve: "join", leave: "leave", kick: "kick", kick_me: "kick" };
const IDS = ["user_id", "group_id", "operator_id", "message_id"];

/** An account's event in OneBot 12's form, or nothing if the standard has no such event. */
export function v12Event(event, account) {
  const { post_type, message_type, notice_type, sub_type, time } = event;
  if (!post_type) return { self: selfOf(account), ...event };
  const ids = Object.fromEntries(IDS.filter((key) => event[key] !== undefined).map((key) => [key, `${event[key]}`]));
  const common = { self: selfOf(account), time, ...ids };
  if (message_type) {
    const message = event.message.map(toV12Segment);
    return { ...common, type: "message", detail_type: message_type, message, alt_message: "" };
  }
  const detail_type = NOTICES[notice_type];
  return detail_type && { ...common, type: "notice", detail_type, sub_type: SUB_TYPES[sub_type] ?? "" };
}

function toV12Segment({ type, data }) {
  if (type === "at" && data.qq === "all") return { type: "mention_all", data: {} };
  if (type === "at") return { type: "mention", data: { user_id: data.qq } };
  if (type === "reply") return { type, data: { message_id: data.id } };
  return type === "image" ? { type, data: { file_id: data.file } } : { type, data };
}

function toV11Segment({ type, data }, files) {
  if (type === "mention") return { type: "at", data: { qq: data.user_id } };
  if (type === "mention_all") return { type: "at", data: { qq: "all" } };
  if (type === "reply") return { type, data: { id: data.message_id } };
  const file = files.get(data.file_id);
  return file ? { type, data: { file: file.url ?? `base64://${file.data}` } } : { type, data };
}

const person = ({ user_id, nickname, card = "" }) => ({
  user_id: `${user_id}`,
  user_name: nickname,
  user_displayname: card,
});

/** For each action, OneBot 11's name for it and how its data is rewritten. */
const ACTIONS = {
  send_message: ["send_msg", ({ message_id }, qq) => ({ message_id: `${message_id}`, time: qq.seconds() + 0.5 })],
  delete_message: ["delete_msg", () => null],
  get_self_info: ["get_login_info", person],
  get_group_list: [
    "get_group_list",
    (groups) => groups.map(({ group_id, group_name }) => ({ group_id: `${group_id}`, group_name })),
  ],
  get_group_member_info: ["get_group_member_info", person],
  get_group_member_list: ["get_group_member_list", (members) => members.map(person)],
  leave_group: ["set_group_leave", () => null],
};

/** Does what a OneBot 12 client does with an action, and returns its response less the echo. */
export function performV12(account, qq, action, params) {
  const { files } = account.client;
  if (IDS.some((key) => key in params && typeof params[key] !== "string")) return failed(10003, "an id is a string");
  if (action === "upload_file") {
    if (!params.name || !params[params.type]) return failed(10003, "bad param");
    const file_id = randomUUID();
    files.set(file_id, params);
    return ok({ file_id });
  }
  if (action === "get_file") {
    const file = files.get(params.file_id);
    if (!file) return failed(35000, "no such file");
    return file[params.type] ? ok({ name: file.name, [params.type]: file[params.type] }) : failed(10004, "not by that");
  }
  if (!Object.hasOwn(ACTIONS, action)) return failed(10002, "unsupported action");

  const [name, rewrite] = ACTIONS[action];
  const message = params.message?.map((segment) => toV11Segment(segment, files));
  const response = perform(account, qq, name, { ...params, message_type: params.detail_type, message });
  return response.status === "ok" ? ok(rewrite(response.data, qq)) : failed(response.retcode, response.message);
}
