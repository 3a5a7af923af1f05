// The load generator: warms a server up, measures it once and prints one line. Its argument is its options as JSON.
import { setTimeout as sleep, setImmediate as yieldToSockets } from "node:timers/promises";
import { sentSegments, textOf } from "../../support/fleet/content.js";
import { FakeQQ } from "../../support/fleet.js";
import { quantile } from "../figures.js";
import { usageOf } from "../usage.js";
import { FORMS } from "./forms.js";
import { FIRST_ACCOUNT, Traffic } from "./traffic.js";

const QUIET_MS = 500;
const DRAIN_MS = 30_000;

const { url, token, pid, accounts, seconds, warmup, window, rate, chatty, ...shape } = JSON.parse(process.argv[2]);

const { dialect } = FORMS[shape.form ?? "plain"];
const qq = new FakeQQ({ url, token });
qq.accounts(...Array.from({ length: accounts }, (_, index) => ({ id: FIRST_ACCOUNT + index, dialect })));
const traffic = new Traffic(qq, shape);

/** When each reply that is still due was asked for. */
const due = new Map();
const keyOf = (group, text) => `${group} ${text}`;
let doubled = 0;
/** What a `chatty` server says unasked. Every reply to a request has its ticket. */
let remarks = 0;
const TICKET = /\d{10}$/;
let lastReplyAt = 0;
let latencies = [];
let stopAt = 0;

function ask() {
  const { group, text } = traffic.round();
  due.set(keyOf(group, text), performance.now());
}

// Replies are not passed on to sibling accounts, so that a server which doubles them gets no more traffic for it.
function onSend(params) {
  lastReplyAt = performance.now();
  const key = keyOf(params.group_id, textOf(sentSegments(params)));
  const askedAt = due.get(key);
  if (due.delete(key)) {
    latencies.push(lastReplyAt - askedAt);
    if (!rate && lastReplyAt < stopAt) ask();
  } else if (chatty && !TICKET.test(key)) remarks++;
  else doubled++;
  return { status: "ok", retcode: 0, data: { message_id: traffic.nextId() }, message: "", wording: "" };
}

/** Waits until nothing is due and the server has stopped calling, so that late work and late doubles are counted. */
async function drain() {
  const deadline = performance.now() + DRAIN_MS;
  const calls = () => qq.fleet.reduce((total, account) => total + account.calls.length, 0);
  let before;
  do {
    before = calls();
    await sleep(QUIET_MS);
  } while ((due.size > 0 || calls() > before) && performance.now() < deadline);
}

async function drive(duration) {
  const before = { ...usageOf(pid), messages: traffic.messages };
  const sent = () => traffic.messages - before.messages;
  const start = performance.now();
  stopAt = start + duration * 1000;
  latencies = [];

  if (rate) {
    for (let now = start; now < stopAt; now = performance.now()) {
      if (sent() <= ((now - start) / 1000) * rate) ask();
      // When behind, still yield to the sockets, or replies would go unread.
      await (sent() <= ((now - start) / 1000) * rate ? yieldToSockets() : sleep(1));
    }
  } else {
    for (let slot = 0; slot < window; slot++) ask();
    await sleep(duration * 1000);
  }
  await drain();

  const after = usageOf(pid);
  return {
    messages: sent(),
    cpuMicros: (after.cpuMicros - before.cpuMicros) / sent(),
    perSecond: sent() / ((Math.max(lastReplyAt, stopAt) - start) / 1000),
    p50Ms: quantile(latencies, 0.5),
    p99Ms: quantile(latencies, 0.99),
    rssMiB: after.rssMiB,
  };
}

for (const account of qq.fleet) {
  for (const action of ["send_group_msg", "send_msg", "send_message"]) account.override(action, onSend);
}
await qq.connect();
await drain();
await drive(warmup);
const figures = await drive(seconds);
// Faults in the warm-up count too.
console.log(JSON.stringify({ ...figures, unanswered: due.size, doubled, remarks, allMessages: traffic.messages }));
qq.close();
