import { setMaxListeners } from "node:events";
import { encodeName, type Sql } from "#storage";
import { type Instruments, throttle } from "#telemetry";
import { Alarm, pause } from "#time";
import { rightfulOwner, type Wishes } from "./placement.ts";
import { openSession, type Session } from "./session.ts";
import type { Wakeups } from "./wakeups.ts";

/** One process's turn at a lease. */
export interface Held {
  readonly name: string;
  /** Higher with every turn. */
  readonly fence: number;
  /** Aborted when the work must end: the process is stopping, or the lease is lost or belongs elsewhere. */
  readonly signal: AbortSignal;
}

export interface LeaseOptions {
  /** Of the processes that want a lease, it goes to one where this is true. Asked about once a second. */
  readonly preferred?: (() => boolean) | undefined;
}

export interface Running {
  /** Aborts the work's signal, and resolves when the work has ended. */
  stop(): Promise<void>;
}

interface Wish extends LeaseOptions {
  readonly work: (held: Held) => Promise<void>;
  withdrawn: boolean;
  turn?: { readonly ending: AbortController; readonly ended: Promise<void> } | undefined;
}

const TICK_MS = 1000;
const NEWS = "leases";

const PUBLISH = "update oxherd.lease_owners set wishes = $2, revision = revision + 1 where id = $1";
const WISHES = "select id, wishes from oxherd.lease_owners where id = any($1)";
const TAKE = `
  insert into oxherd.leases as l (name, owner) select unnest($2::text[]), $1
  on conflict (name) do update set owner = excluded.owner, fence = excluded.fence
    where l.owner = $1 or l.owner not in (select id from oxherd.live_owners)
  returning name, fence`;
const RELEASE = "delete from oxherd.leases where owner = $1 and name = any($2)";
const ANNOUNCE = `select pg_notify('oxherd_queues', $1 || ' ${NEWS}')`;

/** Runs each named piece of work in one process at a time, shared out among those that offer to do it. */
export class Leases {
  readonly #sql: Sql;
  readonly #wakeups: Wakeups;
  readonly #instruments: Instruments;
  readonly #wishes = new Map<string, Wish>();
  readonly #released = new Set<string>();
  readonly #closing = new AbortController();
  readonly #alarm: Alarm;
  #running: Promise<void> | undefined;

  constructor(sql: Sql, wakeups: Wakeups, instruments: Instruments) {
    this.#sql = sql;
    this.#wakeups = wakeups;
    this.#instruments = instruments;
    this.#alarm = new Alarm(instruments.clock);
    wakeups.on(NEWS, this.#alarm.ring);
    instruments.metrics.gauge("leases_held", "Pollers, senders, inbox shares and job queues in this process", () => {
      return [...this.#wishes.values()].filter(({ turn }) => turn).length;
    });
  }

  /** `work` runs whenever this process has the lease, and should go on until its signal is aborted. */
  keep(lease: string, work: (held: Held) => Promise<void>, options: LeaseOptions = {}): Running {
    const name = encodeName(lease);
    if (this.#wishes.has(name)) throw new Error(`This process already runs ${lease}.`);
    const wish: Wish = { ...options, work, withdrawn: false };
    this.#wishes.set(name, wish);
    this.open();
    this.#alarm.ring();
    return { stop: () => this.#withdraw(name, wish) };
  }

  /** Starts the session, if it has not started. Without it no news comes from other processes. */
  open(): void {
    this.#running ??= this.#run();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#wishes].map(([name, wish]) => this.#withdraw(name, wish)));
    this.#closing.abort();
    await this.#running;
  }

  async #withdraw(name: string, wish: Wish): Promise<void> {
    wish.withdrawn = true;
    wish.turn?.ending.abort();
    await wish.turn?.ended;
    if (this.#wishes.get(name) === wish) this.#wishes.delete(name);
    this.#alarm.ring();
  }

  async #run(): Promise<void> {
    const { clock, log } = this.#instruments;
    const { signal } = this.#closing;
    const mayLog = throttle(clock, 30_000);
    while (!signal.aborted) {
      let session: Session | undefined;
      try {
        session = await openSession(this.#sql, this.#wakeups);
        await this.#follow(session);
      } catch (err) {
        if (mayLog("")) log.warn({ err }, "Queues are paused until the database answers");
      }
      for (const { turn } of this.#wishes.values()) turn?.ending.abort();
      session?.close();
      await pause(clock, TICK_MS, signal);
    }
  }

  async #follow(session: Session): Promise<void> {
    const { embedded } = this.#sql;
    const { signal } = this.#closing;
    let published = "";
    let known = "";
    let mine = new Set<string>();
    while (!signal.aborted) {
      const wanted = [...this.#wishes].filter(([, { withdrawn }]) => !withdrawn);
      if (embedded) mine = new Set(wanted.map(([name]) => name));
      else {
        const wishes = JSON.stringify(Object.fromEntries(wanted.map(([name, w]) => [name, w.preferred?.() ?? false])));
        const released = [...this.#released];
        this.#released.clear();
        if (released.length > 0) await session.query({ text: RELEASE, values: [session.owner, released] });
        if (wishes !== published) await session.query({ text: PUBLISH, values: [session.owner, wishes] });
        if (wishes !== published || released.length > 0)
          await session.query({ text: ANNOUNCE, values: [this.#wakeups.self] });
        published = wishes;

        const census = await session.census();
        const summary = [...census].sort().join(" ");
        if (summary !== known) mine = await rightfullyOurs(session, [...census.keys()]);
        known = summary;
      }
      await this.#settle(session, mine);
      await this.#alarm.wait(embedded ? Infinity : TICK_MS, signal);
    }
  }

  async #settle(session: Session, mine: ReadonlySet<string>): Promise<void> {
    const missing: string[] = [];
    for (const [name, { turn }] of this.#wishes) {
      if (!mine.has(name)) turn?.ending.abort();
      else if (!turn && !this.#released.has(name)) missing.push(name);
    }
    if (missing.length === 0) return;
    const { rows } = await session.query({ text: TAKE, values: [session.owner, missing.sort()] });
    for (const { name, fence } of rows) this.#begin(name, Number(fence));
  }

  #begin(name: string, fence: number): void {
    const { clock, log } = this.#instruments;
    const wish = this.#wishes.get(name);
    const release = () => {
      if (!this.#sql.embedded) this.#released.add(name);
      this.#alarm.ring();
    };
    if (!wish || wish.withdrawn) {
      release();
      return;
    }

    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    const run = async () => {
      try {
        await wish.work({ name, fence, signal: ending.signal });
      } catch (err) {
        if (!ending.signal.aborted) log.error({ err, lease: name }, "Work under a lease failed, and will start again");
      }
      await pause(clock, TICK_MS, ending.signal);
      wish.turn = undefined;
      release();
    };
    wish.turn = { ending, ended: run() };
  }
}

async function rightfullyOurs(session: Session, live: number[]): Promise<Set<string>> {
  const { rows } = await session.query({ text: WISHES, values: [live] });
  const owners = new Map<number, Wishes>(rows.map(({ id, wishes }) => [id, wishes]));
  const wanted = Object.keys(owners.get(session.owner) ?? {});
  return new Set(wanted.filter((name) => rightfulOwner(name, owners) === session.owner));
}
