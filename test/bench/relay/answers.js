import { setTimeout as sleep } from "node:timers/promises";
import { FakeQQ, until } from "../../support/fleet.js";
import { FIRST_ACCOUNT } from "../messages/traffic.js";

/** A server is taken to have said all that it will when it has called nothing for this long. */
const QUIET_MS = 1500;

/** How many answers one command gets in a group of `accounts`: at first, and once the first to answer is muted. */
export async function countAnswers({ url, token }, accounts) {
  const qq = new FakeQQ({ url, token });
  const group = qq.group(qq.accounts(...Array.from({ length: accounts }, (_, i) => ({ id: FIRST_ACCOUNT + i }))));
  const calls = () => qq.fleet.reduce((total, account) => total + account.calls.length, 0);
  async function quiet() {
    for (let before; before !== calls(); await sleep(QUIET_MS)) before = calls();
  }
  async function ask(text) {
    group.say("alice", `/cmd0a ${text}`);
    await quiet();
    return (await group.replies(0)).filter((reply) => reply.text === `ok ${text}`);
  }

  try {
    // Koishi says that it is ready a moment before it listens.
    await until(() => Promise.allSettled([qq.connect()]).then(() => qq.fleet.every(({ connected }) => connected)));
    await quiet();
    const first = await ask("first");
    if (first.length > 0) group.mute(first[0].by, 600);
    await quiet();
    const second = await ask("second");
    return { answers: first.length, afterMute: second.length, intoMute: group.refused.length };
  } finally {
    qq.close();
  }
}
