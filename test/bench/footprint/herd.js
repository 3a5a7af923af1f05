import { setTimeout as sleep } from "node:timers/promises";
import { FakeQQ, until } from "../../support/fleet.js";
import { FIRST_ACCOUNT, Traffic } from "../messages/traffic.js";

/** NapCat's default. */
const HEARTBEAT_MS = 30_000;
const PATIENCE_MS = 600_000;
const IN_FLIGHT = 16;

/** A large fleet's clients. */
export class Herd {
  #qq;
  #traffic;
  #memberships;
  #replies = 0;
  #onReply = () => {};

  constructor({ url, token }, { accounts, groups, copies }, onEnd) {
    const qq = new FakeQQ({ url, token });
    qq.accounts(...Array.from({ length: accounts }, (_, index) => ({ id: FIRST_ACCOUNT + index })));
    this.#qq = qq;
    this.#traffic = new Traffic(qq, { groups, copies, seed: 1 });
    this.#memberships = groups * copies;
    for (const account of qq.fleet) {
      // Made beforehand, or the clients would be slower than the server that they are to time.
      const list = { status: "ok", retcode: 0, data: [] };
      for (const group of qq.groups.values()) if (group.has(account)) list.data.push({ group_id: group.id });
      account.override("get_group_list", () => list);
      account.override("send_group_msg", () => {
        this.#replies++;
        this.#onReply();
        return { status: "ok", retcode: 0, data: { message_id: this.#traffic.nextId() } };
      });
    }
    let turn = 0;
    const beating = setInterval(() => qq.fleet[turn++ % accounts].heartbeat(HEARTBEAT_MS), HEARTBEAT_MS / accounts);
    onEnd(() => {
      clearInterval(beating);
      qq.close();
    });
  }

  /** All dial at once. Resolves with the time until each was accepted, which is infinite if it was not. */
  dial() {
    const start = performance.now();
    const accepted = () => performance.now() - start;
    return Promise.all(this.#qq.fleet.map((account) => account.connect().then(accepted, () => Infinity)));
  }

  /** Those that are refused dial again, as real clients do. */
  async connect() {
    const accepted = () =>
      this.#qq.connect().then(
        () => true,
        () => sleep(500),
      );
    await until(accepted, () => "every account to be accepted", PATIENCE_MS / 10);
  }

  hangUp() {
    this.#qq.close();
  }

  /** Resolves when each account has been asked about each of its groups. */
  async surveyed() {
    const isCheck = ({ action }) => action === "get_group_member_info";
    const checks = () => this.#qq.fleet.reduce((sum, { calls }) => sum + calls.filter(isCheck).length, 0);
    const done = () => sleep(500).then(() => checks() >= this.#memberships);
    await until(done, () => `${this.#memberships} checks of a group, but got ${checks()}`, PATIENCE_MS);
  }

  /** Says about this many messages, as fast as the requests among them are answered. */
  async talk(messages) {
    const last = this.#traffic.messages + messages;
    let due = this.#replies;
    this.#onReply = () => {
      if (this.#traffic.messages >= last) return;
      this.#traffic.round();
      due++;
    };
    for (let slot = 0; slot < IN_FLIGHT; slot++) this.#onReply();
    const missing = () => `${due - this.#replies} more replies`;
    await until(() => this.#replies >= due, missing, PATIENCE_MS);
  }
}
