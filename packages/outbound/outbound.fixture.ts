import { z } from "zod";
import { Accounts } from "#accounts";
import { ActionError, textOf, toSegments } from "#chat";
import { Outbound, outboundSettings, SendQueues } from "#outbound";
import { testInstruments } from "../../test/support/instruments.ts";

export const [A, B, C] = ["qq:1", "qq:2", "qq:3"];
export const [G, H, K] = ["qq:group:10", "qq:group:20", "qq:group:30"];
export const PRIVATE = "qq:private:99";

export const failWith = (code) => () => Promise.reject(new ActionError(code, `The client says ${code}.`));
export const hang = () => new Promise(() => {});
export const codeOf = (promise) =>
  promise.then(
    () => "ok",
    (error) => error.code,
  );

/** Three accounts in three groups, on a pretend QQ whose `answer` and `recheck` a test can replace. */
export function setUp(overrides = {}) {
  const instruments = testInstruments();
  const { clock } = instruments;
  const accounts = new Accounts(clock);
  const qq = { calls: [], answer: () => {}, recheck: () => {}, responder: undefined };
  const detach = {};
  for (const account of [A, B, C]) {
    detach[account] = accounts.attach(account, {
      async perform(action) {
        const call = { ...action, account, at: clock.now(), text: textOf(action.segments ?? []) || action.type };
        const id = String(qq.calls.push(call));
        await qq.answer(call);
        return { id };
      },
      pacingOf: ({ name, params }) => (name === "send_msg" ? { as: "message", chat: params.chat } : undefined),
      recheck: async (chat) => qq.recheck(account, chat),
    });
    accounts.apply({ type: "presence", account, online: true });
    accounts.apply({ type: "groups", account, chats: [G, H, K] });
  }
  const signals = [];
  const overload = { signal: (reason) => signals.push(reason) };
  const queues = new SendQueues(z.object(outboundSettings).parse(overrides), { accounts, overload }, instruments);
  const outbound = new Outbound({ accounts, queues, responderOf: () => qq.responder }, instruments);
  return {
    ...instruments,
    ...{ accounts, detach, qq, signals, queues, outbound },
    submit: (text, chat = G, account = A) => queues.submit(account, { type: "send", chat, segments: toSegments(text) }),
    send: (content, from, chat = G) => outbound.send({ chat, segments: toSegments(content), from }),
    mute: (account, chat = G) => accounts.apply({ type: "standing", account, chat, mutedForMs: 3_600_000 }),
    texts: () => qq.calls.map((call) => call.text),
    sleep: (ms) => new Promise((resolve) => clock.after(ms, resolve)),
    gauge: async (name) => (await instruments.metrics.registry.getSingleMetric(`oxherd_${name}`).get()).values[0].value,
  };
}
