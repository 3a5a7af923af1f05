import { setTimeout as sleep } from "node:timers/promises";
import pino from "pino";
import { z } from "zod";
import { type AccountId, type Action, type ChatId, privateChat, type Role, type Segment, type UserId } from "#chat";
import { checked } from "#checks";
import { type Config, listPlugins, type PluginEntry, resolveSettings, userModules } from "#config";
import { PATIENCE_MS } from "#gate";
import { stockPlugins } from "#plugins";
import type { Condition } from "#sandbox";
import * as sdk from "#sdk";
import { Metrics } from "#telemetry";
import { type Duration, ManualClock, systemClock, toMs } from "#time";
import { wireOffline } from "#worker";
import { Cast, type Who } from "./cast.ts";
import { type Reply, replyOf, type Stage, TestGroup, TestPrivateChat } from "./chats.ts";
import { Settling } from "./settling.ts";

const FIRST_GROUP = 500_001;
const LONGEST_WAIT_MS = 10_000;

export interface FleetOptions {
  /** As in the config file. Paths start from the working folder. */
  readonly plugins: readonly PluginEntry[];
  /** One by default. */
  readonly accounts?: number;
  /** As in the config file. The environment and `.env` are not read. */
  readonly settings?: Omit<Config, "plugins">;
  /** When the clock starts: at midnight UTC of 1 January 2030 by default. */
  readonly now?: Date;
  /** On `qq`, the default, menus are numbered lines. On `sandbox` they have buttons, as on Telegram. */
  readonly platform?: "qq" | "sandbox";
  /** How long a step waits, in real time, for a handler that is neither done nor paused; 3 s by default. */
  readonly patience?: Duration;
  /** Answers `ctx.call`. */
  readonly onCall?: (name: string, params: unknown, account: AccountId) => unknown;
}

export interface TestFleet {
  readonly accounts: readonly [AccountId, ...AccountId[]];
  /** All that the accounts have done, sends included. */
  readonly actions: readonly (Action & { readonly account: AccountId })[];
  readonly logs: readonly Record<string, unknown>[];
  /** A new group, with every account unless some are named. */
  group(members?: { accounts?: readonly AccountId[]; admins?: readonly Who[]; owner?: Who }): TestGroup;
  privateChat(who: Who): TestPrivateChat;
  id(who: Who): UserId;
  mention(who: Who): Segment;
  setCondition(account: AccountId, condition: Condition): Promise<void>;
  now(): Date;
  /** Moves the clock, and runs what falls due on the way, in order. */
  advance(duration: Duration): Promise<void>;
  close(): Promise<void>;
}

const fleetOptions = z.strictObject({
  plugins: z.array(z.unknown()),
  accounts: z.int().min(1).max(1000).default(1),
  settings: z.record(z.string(), z.unknown()).default({}),
  now: z.date().optional(),
  platform: z.enum(["qq", "sandbox"]).default("qq"),
  patience: z.custom<Duration>().default("3s"),
  onCall: z.custom<FleetOptions["onCall"]>().optional(),
});

/** Runs plugins on the real pipeline, with pretend accounts, a scratch database and a clock that stands still. */
export async function createFleet(given: FleetOptions): Promise<TestFleet> {
  const options = checked(fleetOptions, given, "createFleet");
  const settings = resolveSettings({ sendQueueMinIntervalMs: 0, ...options.settings }, {});
  const shelves = { root: process.cwd(), stock: stockPlugins.all, modules: await userModules(sdk) };
  const plugins = await listPlugins(options.plugins, shelves);

  const logs: Record<string, unknown>[] = [];
  const actions: TestFleet["actions"][number][] = [];
  const replies = new Map<ChatId, Reply[]>();
  const repliesIn = (chat: ChatId) => replies.get(chat) ?? (replies.set(chat, []).get(chat) as Reply[]);
  const clock = new ManualClock(options.now?.getTime());
  const metrics = new Metrics();
  const log = pino({ level: settings.logLevel, base: null }, { write: (line) => void logs.push(JSON.parse(line)) });
  const offline = wireOffline(
    { settings, plugins },
    { clock, log, metrics },
    {
      platform: options.platform,
      onAction(account, action) {
        actions.push({ ...action, account });
        if (action.type === "send") repliesIn(action.chat).push(replyOf(account, action.segments));
        return action.type === "raw" ? options.onCall?.(action.name, action.params, account) : undefined;
      },
    },
  );
  const { sandbox, storage } = offline;
  const { settle } = new Settling(storage, metrics, toMs(options.patience));

  let failures = 0;
  async function step(act: () => unknown): Promise<void> {
    await act();
    await settle();
    const before = failures;
    failures = await metrics.total("handler_failures_total");
    if (failures > before) throw failureIn(logs);
  }

  let closing: Promise<void> | undefined;
  async function stop(): Promise<void> {
    let isStopped = false;
    const stopping = offline.stop().finally(() => {
      isStopped = true;
    });
    // The limits of a stop are on the clock too.
    while (!isStopped) await Promise.race([stopping, clock.advance(1000, settle)]);
    await stopping;
  }
  const close = () => (closing ??= stop());

  let cast: Cast;
  try {
    await offline.start();
    cast = new Cast(sandbox, options.accounts);
    await step(() => {});
  } catch (failure) {
    await close();
    throw failure;
  }

  const stage: Stage = {
    sandbox,
    cast,
    repliesIn,
    step: (act) =>
      step(async () => {
        act();
        // The gate waits for a copy that will not come.
        if (cast.accounts.some((id) => sandbox.conditionOf(id) === "deaf")) await clock.advance(PATIENCE_MS, settle);
      }),
    async until(isTrue) {
      const deadline = systemClock.now() + LONGEST_WAIT_MS;
      while (!isTrue() && systemClock.now() < deadline) await step(() => sleep(5));
      return isTrue();
    },
  };

  let groups = 0;
  const privateChats = new Map<UserId, TestPrivateChat>();
  return {
    accounts: cast.accounts,
    actions,
    logs,
    group({ accounts = cast.accounts, admins = [], owner } = {}) {
      const seated = (role: Role, people: readonly Who[]) => people.map((who) => [cast.id(who), role]);
      const seats = [
        ...seated("member", accounts),
        ...seated("admin", admins),
        ...seated("owner", owner ? [owner] : []),
      ];
      return new TestGroup(sandbox.addGroup(FIRST_GROUP + groups++, Object.fromEntries(seats)), stage);
    },
    privateChat(who) {
      const id = cast.id(who);
      const chat = privateChats.get(id) ?? new TestPrivateChat(privateChat(id), stage, id);
      privateChats.set(id, chat);
      return chat;
    },
    id: (who) => cast.id(who),
    mention: (who) => ({ type: "mention", user: cast.id(who) }),
    setCondition: (account, condition) =>
      step(() => {
        if (!cast.accounts.includes(account)) throw new Error(`${account} is not one of fleet.accounts.`);
        sandbox.setCondition(account, condition);
      }),
    now: () => new Date(clock.wall()),
    advance: (duration) => step(() => clock.advance(toMs(duration), settle)),
    close,
  };
}

function failureIn(logs: readonly Record<string, unknown>[]): Error {
  const { msg = "A handler failed", handler, err } = logs.findLast((record) => record.handler) ?? {};
  const { message, stack } = Object(err);
  const cause = err ? Object.assign(new Error(message), { stack }) : undefined;
  return new Error([msg, handler && ` [${handler}]`, message && `: ${message}`].filter(Boolean).join(""), { cause });
}
