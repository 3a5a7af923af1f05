import { ACCOUNTS, AUDIENCE, phrase, range } from "./inputs.js";

const PEOPLE = 2000;
const DELAYED_JOBS = 50_000;

/**
 * A load is what is timed. `on` names its server in `servers.js`, and `ask(chat, n)` makes the nth request. Besides:
 * `before(chats)` prepares it, once for each server and function; `chats` limits the requests in flight; a request is
 * `ops` operations, and makes `sends` messages apart from its `answer`.
 */
const saying = (on, text, more) => ({ on, ask: (chat, n) => chat.say(`${text} ${n}`), ...more });

/** Shares `count` requests between the chats. */
const spread = (count, ask) => (chats) =>
  Promise.all(
    chats.map(async (chat, first) => {
      for (let n = first; n < count; n += chats.length) await ask(chat, n);
    }),
  );

function stateCases() {
  const SIZES = { small: 10, large: 100 };
  const KEYS = { hot: () => 0, many: (n) => (n * 7919) % PEOPLE };
  return Object.entries(SIZES).flatMap(([sizeName, size]) => {
    const before = spread(PEOPLE, (chat, n) => chat.say(`/write${size}`, n));
    return ["embedded", "postgres"].flatMap((on) =>
      ["read", "write"].flatMap((verb) =>
        Object.entries(KEYS).map(([keys, personOf]) => {
          const load = { on, before, ask: (chat, n) => chat.say(`/${verb}${size}`, personOf(n)) };
          return [`state ${on} ${verb} ${keys} ${sizeName}`, load, "one statement", { ...load, on: `bare ${on}` }];
        }),
      ),
    );
  });
}

/** On Telegram an update is checked at its handler's commit, so chats that share a key take turns. */
function durableCases() {
  const plain = ["a plain reply", saying("telegram", "/plain")];
  return [
    ["state telegram write many", saying("telegram", "/write10"), ...plain],
    ["state telegram write hot", saying("telegram", "/total"), ...plain],
  ];
}

function menuCases() {
  return Object.entries({ qq: "postgres", telegram: "telegram" }).flatMap(([platform, on]) => {
    const floor = { on, ask: (chat) => chat.say("/write10") };
    return ["few", "many", "deep"].map((name) => {
      const before = (chats) => Promise.all(chats.map((chat) => chat.say(`/${name}`)));
      const load = { on, before, ask: (chat, n) => chat.choose(n % 5) };
      return [`menus ${platform} ${name}`, load, "a command that writes", floor];
    });
  });
}

function jobCases() {
  const floor = ["insert, delete, send", saying("bare postgres", "/job")];
  // A broadcast has one message on its way at a time, and so shares no statement and no wake-up.
  const inTurn = ["the same, one at a time", saying("bare postgres", "/job", { chats: 1 })];
  const whole = (command, ops, more) => ({
    on: "postgres",
    ask: (chat) => chat.say(`${command} ${ops}`),
    chats: 1,
    ops,
    ...more,
  });
  const broadcast = (ops) => whole("/broadcast", ops, { sends: ops, answer: /Chats reached/ });
  const before = spread(DELAYED_JOBS / 500, (chat) => chat.say("/later 500"));
  return [
    ["jobs reply", saying("postgres", "/job"), ...floor],
    ["jobs backlog 500", whole("/backlog", 500), ...floor],
    ["jobs backlog 5000", whole("/backlog", 5000), ...floor],
    ["jobs broadcast 100", broadcast(100), ...inTurn],
    ["jobs broadcast 1000", broadcast(1000), ...inTurn],
    ["jobs reply beside 50000 delayed", saying("postgres", "/job", { before }), ...floor],
  ];
}

function skillCases() {
  return [10, 100].flatMap((size) => {
    const promises = ["promises in a handler", saying("postgres", `/promises${size}`)];
    const fresh = saying("postgres", `/once${size}`);
    const reused = { on: "postgres", ask: (chat) => chat.say(`/once${size} again`) };
    return [
      [`skills graph ${size}`, saying("postgres", `/graph${size}`), ...promises],
      [`skills signals ${size}`, saying("postgres", `/signals${size}`), ...promises],
      [`skills idempotent new ${size}`, fresh, "a read and write each", { ...fresh, on: "bare postgres" }],
      [`skills idempotent reused ${size}`, reused, "a read each", { ...reused, on: "bare postgres" }],
    ];
  });
}

function relayCases() {
  return Object.entries({ short: 10, long: 100 }).map(([length, words]) => {
    const load = saying("relay", `/plain ${phrase(words, 1)}`);
    return [`relay ${length}`, load, "a pipe", { ...load, on: "pipe" }];
  });
}

function shardCases() {
  const SENDS = 10;
  /** For each chat, a group of the audience whose account is on its own worker, and one whose account is not. */
  const targets = new Map();
  async function before(chats) {
    const workers = await Promise.all(chats.map((chat) => chat.say("/where")));
    for (const [i, chat] of chats.entries()) {
      const find = (same) =>
        range(ACCOUNTS)
          .map((k) => i + 1 + k)
          .find((k) => (workers[k % ACCOUNTS] === workers[i]) === same);
      targets.set(chat, { near: AUDIENCE[find(true)], far: AUDIENCE[find(false)] });
    }
  }
  return Object.entries({ short: 10, long: 100 }).map(([length, words]) => {
    const sending = (where) => ({
      on: "cluster",
      before,
      ask: (chat) => chat.say(`/send ${SENDS} ${words} qq:group:${targets.get(chat)[where]}`),
      ops: SENDS,
      sends: SENDS,
    });
    return [`shards send ${length}`, sending("far"), "on one shard", sending("near")];
  });
}

export const CASES = [stateCases, durableCases, menuCases, skillCases, jobCases, relayCases, shardCases]
  .flatMap((cases) => cases())
  .map(([name, load, floorName, floor]) => ({ name, load, floorName, floor }));
