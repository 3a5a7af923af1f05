import { Accounts } from "#accounts";
import { localCoordination } from "#coordination";
import { Gate, Responders } from "#gate";
import { testInstruments } from "../../test/support/instruments.ts";

export const [A, B, C] = ["qq:1", "qq:2", "qq:3"];
export const GROUP = "qq:group:100";
export const ALICE = "qq:50";

let lastId = 0;

/** One message. The result gives an account's copy, each with an id of its own. */
export function message(text, { mentions = [], ...fields } = {}) {
  const number = ++lastId;
  const segments = [...mentions.map((user) => ({ type: "mention", user })), { type: "text", text }];
  return (account, own) => ({
    ...{ kind: "message", account, chat: GROUP, user: ALICE, time: 1000, id: `${account}#${number}` },
    ...{ sequence: number & 0xffff, text, segments, ...fields, ...own },
  });
}

export const notice =
  (type, fields = {}) =>
  (account, own = {}) => ({ kind: "notice", type, account, chat: GROUP, user: ALICE, time: 1000, ...fields, ...own });

/** A gate over A, B and C, all in GROUP, which A answers. Texts "/all" and "/kick" are fanout and admin. */
export function openGate() {
  const instruments = testInstruments();
  const accounts = new Accounts(instruments.clock, ["qq:9"]);
  for (const account of [A, B, C]) {
    accounts.apply({ type: "presence", account, online: true });
    accounts.apply({ type: "groups", account, chats: [GROUP] });
  }
  const responders = new Responders(accounts, instruments.metrics);
  responders.assign(GROUP, A);
  const deliveries = [];
  const handlers = {
    plan: ({ text }) => ({ active: true, fanout: text === "/all", admin: text === "/kick" }),
    handle: (delivery) => deliveries.push(delivery),
  };
  const gate = new Gate(
    { accounts, responders, handlers, coordination: localCoordination(instruments.clock) },
    instruments,
  );
  return {
    ...instruments,
    accounts,
    gate,
    deliveries,
    hear(...copies) {
      for (const copy of copies) gate.hear(copy, instruments.clock.now());
    },
    stand: (account, standing) => accounts.apply({ type: "standing", account, chat: GROUP, ...standing }),
    /** The deliveries since the last call. */
    handled: () =>
      deliveries.splice(0).map(({ event, part }) => `${event.account} ${part} ${event.text ?? event.type}`),
  };
}
