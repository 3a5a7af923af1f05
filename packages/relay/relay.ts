import type { Accounts } from "#accounts";
import { type ChatEvent, platformOf } from "#chat";
import { type Coordination, rendezvous } from "#coordination";
import { type Instruments, type Metrics, throttle } from "#telemetry";
import { pause } from "#time";
import type { Connection } from "./connection.ts";
import { Connections } from "./connections.ts";
import type { Context, Replica } from "./context.ts";
import { Filter, type Want } from "./filter.ts";
import { addressOf, type Upstream, upstreamsIn } from "./settings.ts";

const WARN_EVERY_MS = 60_000;
/** An app never says that it is done with an event, so at a stop it is given this long. */
const TIME_TO_ANSWER_MS = 1000;

type Settings = Context["settings"] & { readonly nicknames: readonly string[] };

interface Ports {
  readonly accounts: Accounts;
  readonly coordination: Coordination;
  readonly outbound: Pick<Context, "perform">;
}

interface App {
  readonly upstream: Upstream;
  readonly filter: Filter;
}

/** That an app wants an event, and from which account. */
export interface Interest {
  readonly app: App;
  readonly want: Want;
}

/** Only OneBot 11 has this field, and an app could read no other kind of event. */
export const isRelayable = ({ raw }: ChatEvent): boolean => raw.post_type !== undefined;

/** Passes events to apps that were written for a OneBot client, and their actions back to the account. */
export class Relay {
  readonly #apps: readonly App[];
  readonly #indexOf: ReadonlyMap<string, number>;
  readonly #connections: Connections;
  readonly #context: Context;
  #lastPassedAt = -Infinity;

  /** None if there is no app to relay to. */
  static of(settings: Settings, ports: Ports, instruments: Instruments): Relay | undefined {
    const upstreams = upstreamsIn(settings);
    return upstreams.length > 0 ? new Relay(upstreams, settings, ports, instruments) : undefined;
  }

  private constructor(upstreams: readonly Upstream[], settings: Settings, ports: Ports, instruments: Instruments) {
    this.#apps = upstreams.map((upstream) => ({ upstream, filter: new Filter(upstream, settings, instruments.clock) }));
    this.#context = { ...instruments, settings, perform: ports.outbound.perform.bind(ports.outbound) };
    const replicas = replicasOf(this.#apps, instruments);
    this.#indexOf = new Map(replicas.map(({ url }, index) => [url, index]));
    this.#connections = new Connections(replicas, ports, this.#context);
    exposeGauges(upstreams, this.#connections, instruments.metrics);
  }

  select(event: ChatEvent): Interest[] {
    const interests: Interest[] = [];
    if (platformOf(event.account) !== "qq") return interests;
    for (const app of this.#apps) {
      const want = app.filter.want(event);
      if (want) interests.push({ app, want });
    }
    return interests;
  }

  /** Sends a copy that has been claimed to its chat's replica. False if it is not passed. */
  pass(event: ChatEvent, { app: { upstream, filter } }: Interest): boolean {
    const { account, chat, raw } = event;
    const admitted = filter.admits(account);
    if (!admitted || !isRelayable(event)) {
      this.#context.metrics.dropped(admitted ? "relay_onebot12" : "relay_other_account").add();
      return false;
    }
    const url = upstream.urls.length === 1 ? upstream.urls[0] : rendezvous(chat, upstream.urls);
    const replica = this.#indexOf.get(url as string) as number;
    const { clock, settings } = this.#context;
    this.#lastPassedAt = clock.now();
    const leftMs = settings.relayBufferSec * 1000;
    this.#connections.send({ account, replica, frame: JSON.stringify(raw), leftMs, hops: 0 });
    return true;
  }

  /** Resolves when the apps have had time to answer what has been passed so far. */
  async answered(): Promise<void> {
    const { clock } = this.#context;
    const leftMs = this.#lastPassedAt + TIME_TO_ANSWER_MS - clock.now();
    if (leftMs > 0) await pause(clock, leftMs);
  }

  close(): Promise<void> {
    return this.#connections.close();
  }
}

function replicasOf(apps: readonly App[], { clock, log, metrics }: Instruments): Replica[] {
  const events = metrics.counterBy("relay_events_total", "Events written to apps", "upstream");
  const actions = metrics.counterBy("relay_actions_total", "Actions that apps asked for", "upstream");
  const mayWarn = throttle(clock, WARN_EVERY_MS);
  return apps.flatMap(({ upstream: { name, urls, token }, filter }) =>
    urls.map((url) => ({
      url,
      token,
      upstream: name,
      events: events(name),
      actions: actions(name),
      admits: (account) => filter.admits(account),
      warn(account, trouble) {
        const advice = "Check that it runs, knows the account and has the same token. Oxherd keeps dialling.";
        if (mayWarn(url)) log.warn({ account }, `Cannot relay to ${addressOf(url)}: ${trouble}. ${advice}`);
      },
    })),
  );
}

function exposeGauges(upstreams: readonly Upstream[], connections: Connections, metrics: Metrics): void {
  const gauge = (name: string, help: string, read: (connection: Connection) => number) =>
    metrics.gaugeBy(name, help, "upstream", () => {
      const sums = new Map(upstreams.map(({ name }) => [name, 0]));
      for (const connection of connections.all()) {
        const { upstream } = connection.replica;
        sums.set(upstream, (sums.get(upstream) ?? 0) + read(connection));
      }
      return Object.fromEntries(sums);
    });
  gauge("relay_connections_up", "Connections to apps that work", ({ state }) => Number(state === "up"));
  gauge("relay_connections_slow", "Connections that an app is not reading", ({ state }) => Number(state === "slow"));
  gauge("relay_connections_down", "Connections to apps that are being redialled", ({ state }) =>
    Number(state === "down"),
  );
  gauge("relay_buffered", "Events that wait for an app", ({ backlog }) => backlog.size);
}
