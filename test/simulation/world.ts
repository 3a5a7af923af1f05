// A cluster in one process on one manual clock. The gate, membership, replica and claims are the real ones; NATS is a
// model that delays, reorders, loses and forgets.
import pino from "pino";
import { Accounts, AccountsReplica } from "#accounts";
import { localCoordination } from "#coordination";
import { Gate, Responders } from "#gate";
import { Decisions, Metrics } from "#telemetry";
import { ManualClock } from "#time";
import { StoredEventClaims } from "../../packages/cluster/event-claims.ts";
import { Exchange } from "../../packages/cluster/exchange.ts";
import { Membership, PROTOCOL } from "../../packages/cluster/membership.ts";

const log = pino({ level: "silent" });
const STORE_TIMEOUT_MS = 2000;

export class World {
  clock = new ManualClock();
  workers = [];
  /** `{ worker, account, text, part }` for each time that a handler spoke. */
  answers = [];
  natsUp = true;
  maxDelayMs = 5;
  store = { generation: 1, claims: new Map() };
  claims = localCoordination(this.clock).claims;
  #arrivals = new Map();

  /** `random(n)` is a whole number below n. With `claiming` off, every claim is won. */
  constructor(random, { claiming = true } = {}) {
    this.random = random;
    this.claiming = claiming;
  }

  async addWorker(protocol = PROTOCOL) {
    const worker = new Worker(this, `w${this.workers.length}`, protocol);
    this.workers.push(worker);
    const started = worker.start();
    started.catch(() => {});
    await this.clock.advance(400);
    return { worker, started };
  }

  /** Calls back after a random delay, in order for each `link`. */
  later(link, callback, maxDelayMs = this.maxDelayMs) {
    const at = Math.max(this.#arrivals.get(link) ?? 0, this.clock.now() + this.random(maxDelayMs + 1));
    this.#arrivals.set(link, at);
    this.clock.after(at - this.clock.now(), callback);
  }

  setNats(up, { wipe = false } = {}) {
    this.natsUp = up;
    if (wipe) this.store = { generation: this.store.generation + 1, claims: new Map() };
    for (const worker of this.workers) worker.run(() => worker.tellLink(up));
  }
}

class Worker {
  dead = false;
  /** Cut off from NATS without being told. */
  cut = false;
  metrics = new Metrics();
  #world;
  #frozen;
  #subscriptions = new Map();
  #linkListeners = [];

  constructor(world, id, protocol) {
    this.#world = world;
    this.id = id;
    const skew = world.random(1e6);
    this.clock = {
      now: () => world.clock.now() + skew,
      wall: () => world.clock.wall() + skew,
      after: (ms, callback) => {
        let cancelled = false;
        const cancel = world.clock.after(ms, () => this.run(() => cancelled || callback()));
        return () => {
          cancelled = true;
          cancel();
        };
      },
    };
    const instruments = { clock: this.clock, log, metrics: this.metrics, decisions: new Decisions(this.clock) };
    const wire = {
      publish: (subject, body) => this.#publish(subject, body),
      subscribe: (subject, listener) => this.#subscriptions.set(subject, listener),
      onLink: (listener) => this.#linkListeners.push(listener),
    };
    this.peers = new Membership({ id, role: "worker", name: id, protocol }, wire, instruments);
    this.events = new StoredEventClaims(this.#claimStore(), { peers: this.peers, claims: world.claims }, instruments);
    const coordination = {
      peers: this.peers,
      calls: new Exchange(wire, this.peers, this.clock),
      claims: world.claims,
      events: world.claiming ? this.events : localCoordination(this.clock).events,
    };
    this.calls = coordination.calls;
    this.accounts = new Accounts(this.clock);
    this.replica = new AccountsReplica(this.accounts, coordination, this.clock);
    const responders = new Responders(this.accounts, this.metrics);
    const handlers = {
      plan: ({ text = "/notice" }) => ({ active: text.startsWith("/"), fanout: text.startsWith("!"), admin: false }),
      handle: (delivery) => this.#handle(delivery),
    };
    this.gate = new Gate({ accounts: this.accounts, responders, coordination, handlers }, instruments);
  }

  get linked() {
    return this.#world.natsUp && !this.cut && !this.dead;
  }

  async start() {
    await this.events.verify();
    await this.peers.join();
    await this.replica.sync();
    this.serving = true;
  }

  /** Does something in this process: now, or when it thaws, or never. */
  run(action) {
    if (this.#frozen) this.#frozen.push(action);
    else if (!this.dead) action();
  }

  freeze(ms) {
    if (this.#frozen) return;
    this.#frozen = [];
    this.#world.clock.after(ms, () => {
      const backlog = this.#frozen;
      this.#frozen = undefined;
      for (const action of backlog) this.run(action);
    });
  }

  tellLink(up) {
    for (const listener of this.#linkListeners) listener(up);
  }

  /** Texts that start with "/" are commands, "!" fanout commands, and "?" chatter that a passive handler answers. */
  async #handle(delivery) {
    const { event, part, plan } = delivery;
    const speak = (as) =>
      this.#world.answers.push({ worker: this.id, account: event.account, text: event.text ?? event.user, part: as });
    if (part === "fanout") speak("fanout");
    else if (part !== "passive" && plan.active) speak("active");
    else if (part !== "active" && event.text?.startsWith("?") && (await this.gate.claimForPassives(delivery)))
      speak("passive");
  }

  #publish(subject, body) {
    if (!this.linked) return;
    for (const to of this.#world.workers) {
      const listener = to.#subscriptions.get(subject);
      if (listener) this.#world.later(`${this.id} ${to.id}`, () => to.linked && to.run(() => listener(body)));
    }
  }

  /** The request or its answer can be lost, so an operation that times out may have taken effect. */
  #claimStore() {
    const world = this.#world;
    const request =
      (operation) =>
      (...args) =>
        new Promise((resolve, reject) => {
          const cancel = this.clock.after(STORE_TIMEOUT_MS, () => reject(new Error("timeout")));
          if (!this.linked) return;
          world.later(`${this.id} store`, () => {
            if (!world.natsUp) return;
            const result = operation(world.store, ...args);
            world.later(`store ${this.id}`, () => this.linked && this.run(() => resolve(result) ?? cancel()));
          });
        });
    return {
      open: request(({ generation }) => `${generation}`),
      create: request(({ claims }, key, claimant) => (claims.has(key) ? undefined : claims.set(key, claimant).size)),
      read: request(({ claims }, key) => claims.get(key)),
    };
  }
}

/** Accounts that stay with a worker until it dies, and groups whose copies reach them after a while. */
export class Chats {
  homes = new Map();
  said = [];
  #world;
  #sequence = 0;

  /** `groups` maps each chat to its accounts. */
  constructor(world, groups) {
    this.#world = world;
    this.groups = groups;
  }

  connect(account, worker) {
    this.homes.set(account, worker);
    const chats = Object.keys(this.groups).filter((chat) => this.groups[chat].includes(account));
    worker.run(() => {
      worker.accounts.attach(account, { close() {} });
      worker.accounts.apply({ type: "groups", account, chats });
    });
  }

  say(chat, text, { mention, maxDelayMs = 0 } = {}) {
    const sequence = ++this.#sequence;
    const segments = [...(mention ? [{ type: "mention", user: mention }] : []), { type: "text", text }];
    this.said.push(text);
    // Every other account's client gives no sequence.
    this.#deliver(chat, maxDelayMs, (i) => ({
      kind: "message",
      user: "qq:50",
      id: `${i} ${sequence}`,
      sequence: i % 2 ? undefined : sequence,
      text,
      segments,
    }));
  }

  welcome(chat, user, { maxDelayMs = 0 } = {}) {
    this.#deliver(chat, maxDelayMs, () => ({ kind: "notice", type: "joined", user }));
  }

  #deliver(chat, maxDelayMs, fieldsFor) {
    const time = Math.floor(this.#world.clock.now() / 1000) + 1000;
    for (const [i, account] of this.groups[chat].entries()) {
      const worker = this.homes.get(account);
      const hear = () => worker.gate.hear({ account, chat, time, ...fieldsFor(i) }, worker.clock.now());
      if (worker) this.#world.later(account, () => worker.run(hear), maxDelayMs);
    }
  }
}
