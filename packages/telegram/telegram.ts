import type { AccountId } from "#chat";
import { reasonOf } from "#errors";
import type { Running } from "#queues";
import { type TracedInstruments, throttle } from "#telemetry";
import { type Cancel, every } from "#time";
import { perform } from "./actions.ts";
import { BotApi } from "./api.ts";
import { commandMenu, type Help } from "./commands.ts";
import type { Context, TelegramPorts } from "./context.ts";
import { Facts } from "./facts.ts";
import { Input } from "./input.ts";
import { Outbox } from "./outbox.ts";
import { Output } from "./output.ts";
import { People } from "./people.ts";
import { RateWindow } from "./rate-window.ts";
import { pruneRecords } from "./records.ts";
import { botsIn, isPaced, type TelegramSettings } from "./settings.ts";

const PRUNE_EVERY_MS = 6 * 3_600_000;

interface StageOptions {
  /** Of the processes that run a stage, each bot goes to one where this is true. */
  readonly preferred?: ((bot: AccountId) => boolean) | undefined;
}

/** The fleet's Telegram bots. Any process can act and enqueue for them; each bot's stages run in one at a time. */
export class Telegram {
  readonly bots: ReadonlySet<AccountId>;
  readonly outbox: Outbox;
  readonly #context: Context;
  #stopFollowing: Cancel | undefined;

  constructor(settings: TelegramSettings, ports: TelegramPorts, instruments: TracedInstruments) {
    const { clock, log } = instruments;
    const timeoutMs = settings.telegramCallTimeoutSec * 1000;
    const bots = new Map(botsIn(settings).map((bot) => [bot.account, new BotApi(bot, timeoutMs, clock)]));
    this.bots = new Set(bots.keys());
    const facts = new Facts(this.bots, ports, instruments);
    this.outbox = new Outbox(this.bots, ports.queues, facts);
    const mayLog = throttle(clock, 60_000);
    const warn: Context["warn"] = (account, message, error) => {
      if (mayLog(`${account} ${message}`)) log.warn({ account, reason: reasonOf(error) }, message);
    };
    this.#context = {
      ...instruments,
      ...ports,
      settings,
      bots,
      facts,
      outbox: this.outbox,
      people: new People(),
      warn,
    };
  }

  /** Makes the bots accounts of the fleet, as the database last knew them. */
  async open(): Promise<void> {
    if (this.bots.size === 0) return;
    const { accounts, bots, facts } = this.#context;
    for (const [account, api] of bots) {
      accounts.adopt(account, {
        perform: (action) => perform(action, api, this.#context),
        // Whatever people see is paced in the outbox, which also records why a message was refused.
        pacingOf: () => undefined,
        recheck: async () => void (await facts.caughtUp()),
        close() {},
      });
    }
    this.#stopFollowing = facts.follow();
    await facts.refresh();
  }

  /** Resolves when `Accounts` shows what another process's Input stage recorded before its latest commit. */
  caughtUp(): Promise<unknown> {
    return this.#context.facts.caughtUp();
  }

  /** Polls each bot's updates into the inbox. `help` gives the commands to publish. */
  startInput({ preferred, help }: StageOptions & { readonly help?: readonly Help[] } = {}): Running {
    const { bots, queues, settings, clock, metrics } = this.#context;
    const rate = { count: settings.telegramStartsPerMin, windowMs: 60_000 };
    const shared = {
      starts: isPaced(settings) ? new RateWindow(clock, rate) : undefined,
      received: metrics.counter("telegram_updates_total", "Updates that were fetched and committed"),
      commands: settings.telegramPublishCommands && help ? commandMenu(help) : undefined,
    };
    const pollers = [...bots].map(([account, api]) => {
      const input = new Input(api, this.#context, shared);
      return queues.keep(`input/${account}`, (held) => input.run(held), { preferred: () => !!preferred?.(account) });
    });
    return stoppingAll(pollers, () => shared.starts?.close());
  }

  /** Sends what is in each bot's outbox. A stop waits for the calls in flight. */
  startOutput({ preferred }: StageOptions = {}): Running {
    const { bots, sql, clock, metrics, log } = this.#context;
    const tallies = {
      sent: metrics.counter("telegram_sent_total", "Messages that Telegram took, parts and edits included"),
      setbacks: metrics.counterBy("telegram_send_setbacks_total", "Sends that had to be tried again", "kind"),
    };
    const senders = [...bots].map(([account, api]) => {
      return new Output(api, this.#context, tallies).start(() => !!preferred?.(account));
    });
    const stopPruning = every(clock, PRUNE_EVERY_MS, () => {
      pruneRecords(sql, clock.wall()).catch((err) => log.debug({ err }, "Old panels were not pruned"));
    });
    return stoppingAll(senders, stopPruning);
  }

  /** Cuts off the calls in flight. Stop the stages first. */
  async close(): Promise<void> {
    this.#stopFollowing?.();
    await Promise.all([...this.#context.bots.values()].map((api) => api.close()));
  }
}

function stoppingAll(all: readonly Running[], cleanUp: () => void): Running {
  return {
    async stop() {
      cleanUp();
      await Promise.all(all.map((running) => running.stop()));
    },
  };
}
