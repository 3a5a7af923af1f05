import { reasonOf } from "#errors";
import type { Instruments } from "#telemetry";
import { keyOf } from "./alerts.ts";
import type { RaisedAlert } from "./api.ts";

/** What passes by itself within this time wakes nobody. */
const SETTLE_MS = 10_000;
const WEBHOOK_MS = 10_000;
const MOST_LINES = 10;

/** The body of a webhook's request. */
export interface News {
  readonly text: string;
  readonly raised: readonly RaisedAlert[];
  readonly cleared: readonly RaisedAlert[];
}

/** What one destination knows. A standby hub is given it, so that it goes on where the leader left off. */
export interface Told {
  readonly alerts: readonly RaisedAlert[];
  /** Of the last try, in milliseconds since the epoch. */
  readonly at: number;
}

/** Keeps one destination up to date, with at most one message in an interval. What fails goes with the next. */
export class Push {
  told: Told = { alerts: [], at: 0 };
  readonly #send: (news: News) => Promise<unknown>;
  readonly #intervalMs: number;
  readonly #instruments: Instruments;
  #sending = false;

  constructor(send: (news: News) => Promise<unknown>, intervalMs: number, instruments: Instruments) {
    this.#send = send;
    this.#intervalMs = intervalMs;
    this.#instruments = instruments;
  }

  async update(alerts: readonly RaisedAlert[]): Promise<void> {
    const now = this.#instruments.clock.wall();
    if (this.#sending || Math.abs(now - this.told.at) < this.#intervalMs) return;
    const known = this.told.alerts;
    const isIn = (list: readonly RaisedAlert[], alert: RaisedAlert) => list.some((one) => keyOf(one) === keyOf(alert));
    const settleMs = Math.min(SETTLE_MS, this.#intervalMs);
    const raised = alerts.filter((alert) => !isIn(known, alert) && now - alert.since >= settleMs);
    const cleared = known.filter((alert) => !isIn(alerts, alert));
    if (raised.length + cleared.length === 0) return;

    this.told = { alerts: known, at: now };
    this.#sending = true;
    try {
      await this.#send({ text: textOf(raised, cleared), raised, cleared });
      this.told = { alerts: [...known.filter((alert) => isIn(alerts, alert)), ...raised], at: now };
    } catch (error) {
      this.#instruments.log.warn(`Alerts were not pushed, and will be tried again. ${reasonOf(error)}`);
    } finally {
      this.#sending = false;
    }
  }
}

function textOf(raised: readonly RaisedAlert[], cleared: readonly RaisedAlert[]): string {
  const lines = [
    ...raised.map(({ code, message }) => `ALERT ${code}: ${message}`),
    ...cleared.map((alert) => `Cleared: ${keyOf(alert).trim()}`),
  ];
  const more = lines.length - MOST_LINES;
  return ["Oxherd", ...lines.slice(0, MOST_LINES), ...(more > 0 ? [`And ${more} more.`] : [])].join("\n");
}

/** Its errors leave the URL out, as the path is often the secret. */
export async function callWebhook(url: string, news: News): Promise<void> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(news),
    redirect: "manual",
    signal: AbortSignal.timeout(WEBHOOK_MS),
  }).catch((error) => {
    throw new Error(`The webhook does not answer (${error.cause?.code ?? error.name}).`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`The webhook answered HTTP ${response.status}.`);
}
