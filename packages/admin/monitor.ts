import Denque from "denque";
import type { Accounts } from "#accounts";
import type { PeerId } from "#coordination";
import type { Inspection } from "#queues";
import type { Instruments } from "#telemetry";
import { type Cancel, endsWithin, every } from "#time";
import { Absences } from "./absences.ts";
import { alertsFromReports, keyOf } from "./alerts.ts";
import type { IngressDispatch, PluginFigures, Point, RaisedAlert, ShardObservability, WorkerFigures } from "./api.ts";
import { Backlogs } from "./backlogs.ts";
import { exposition } from "./exposition.ts";
import type { Askable, Inspector } from "./inquiries.ts";
import { callWebhook, type News, Push } from "./push.ts";
import { type Report, type Reported, Reports, STALE_MS } from "./reports.ts";
import type { MonitorSettings } from "./settings.ts";
import { logStats } from "./stats-log.ts";
import type { FleetStatus } from "./status.ts";
import type { Totals } from "./totals.ts";
import { coordinationFiguresOf, dispatchFiguresOf, pluginFiguresOf, pointOf, poolOf } from "./views.ts";

const TICK_MS = 1000;
const WINDOW_SECONDS = 30;
const POINTS = 600;
/** A scrape does not wait for a database that is busy. */
const LOOK_MS = 500;

/** The fleet, as one process or a hub knows it. */
interface Observed {
  readonly accounts: Accounts;
  readonly queues: Inspection;
  readonly totals: Totals;
  status(): FleetStatus;
  stateOf(worker: PeerId): "up" | "draining" | "gone";
  /** Whether a shard whose worker has gone should still be shown. */
  isMissed(shard: string): boolean;
  accountsOn(worker: PeerId): number;
  inspectorOf(worker: PeerId): Inspector;
  poolBudget(): number;
  /** Whether it is this process that pushes alerts and logs for the fleet. */
  speaks(): boolean;
  /** Whether an alert is only shown for now, and neither logged nor pushed. */
  isExpected?(alert: RaisedAlert): boolean;
  /** Brings in this process's own figures, before an answer. */
  refresh(): Promise<void>;
}

/** Makes one picture of the workers' reports, and raises and clears alerts. */
export class Monitor {
  /** By destination. */
  readonly pushes = new Map<string, Push>();
  readonly observed: Observed;
  readonly #instruments: Instruments;
  readonly #reports: Reports;
  readonly #absences: Absences;
  readonly #backlogs: Backlogs;
  readonly #points = new Denque<Point>([], { capacity: POINTS });
  readonly #timers: Cancel[];
  #raised = new Map<string, RaisedAlert>();
  #news = new Map<string, RaisedAlert>();

  constructor(settings: MonitorSettings, observed: Observed, instruments: Instruments) {
    const { clock } = instruments;
    this.observed = observed;
    this.#instruments = instruments;
    this.#reports = new Reports(clock, WINDOW_SECONDS);
    this.#absences = new Absences(observed.accounts, settings.alertOfflineSec * 1000);
    this.#backlogs = new Backlogs(observed.queues, settings.alertBacklogSec * 1000, clock);

    const { alertChat: chat, alertAccount: account, alertWebhookUrl: url } = settings;
    const push = (name: string, send: (news: News) => Promise<unknown>) =>
      this.pushes.set(name, new Push(send, settings.alertPushIntervalSec * 1000, instruments));
    if (url) push("webhook", (news) => callWebhook(url, news));
    if (chat) push("chat", ({ text }) => this.#anyInspector().say({ chat, account, text }));

    this.#timers = [
      every(clock, TICK_MS, () => this.#tick()),
      every(clock, this.#backlogs.gapMs, () => this.#backlogs.look()),
      logStats(settings.dispatchStatsLogIntervalSec * 1000, this, instruments),
    ];
  }

  hear(worker: PeerId, report: Report): void {
    this.observed.totals.add(worker, report.metrics);
    this.#reports.add(worker, report);
  }

  stop(): void {
    for (const cancel of this.#timers) cancel();
  }

  ingressDispatch(): IngressDispatch {
    return { ...dispatchFiguresOf(this.observed.totals.snapshot(), this.#spans()), alerts: this.#codes() };
  }

  shardObservability(): ShardObservability {
    const { accounts, totals, status, poolBudget } = this.observed;
    const [all, spans] = [totals.snapshot(), this.#spans()];
    return {
      hubs: status().hubs,
      workers: this.#shown().map((reported) => this.#workerFigures(reported)),
      accounts: { online: accounts.online().length, known: accounts.known().length },
      ...coordinationFiguresOf(all, spans),
      pool: { ...poolOf(spans), budget: poolBudget() },
      total: dispatchFiguresOf(all, spans),
      alerts: this.#codes(),
    };
  }

  /** As of now. */
  alerts(): RaisedAlert[] {
    const { clock, log } = this.#instruments;
    const { accounts, status, speaks, isExpected } = this.observed;
    const found = [
      ...status().alerts,
      ...alertsFromReports(this.#present(), (account) => accounts.isOnline(account)),
      ...this.#absences.alerts(clock.now()),
      ...this.#backlogs.alerts(),
    ];
    const raised = found
      .map((alert) => ({ ...alert, since: this.#raised.get(keyOf(alert))?.since ?? clock.wall() }))
      .sort((a, b) => a.since - b.since);
    const before = this.#news;
    this.#raised = new Map(raised.map((alert) => [keyOf(alert), alert]));
    this.#news = new Map([...this.#raised].filter(([, alert]) => !isExpected?.(alert)));
    if (speaks()) {
      for (const [key, { code, message }] of this.#news) if (!before.has(key)) log.warn({ alert: code }, message);
      for (const [key, { code, subject }] of before) {
        if (!this.#news.has(key)) log.info({ alert: code, subject }, "An alert has cleared");
      }
    }
    return [...this.#raised.values()];
  }

  series(since: number): Point[] {
    return this.#points.toArray().filter(({ time }) => time > since);
  }

  plugins(): PluginFigures[] {
    const loaded = this.#shown().flatMap(({ report }) => report.plugins);
    return pluginFiguresOf(this.observed.totals.snapshot(), loaded);
  }

  /** Workers before the processes that take no accounts, and then the one heard last first. */
  askable(): Askable[] {
    return this.#present()
      .sort((a, b) => Math.sign(b.report.capacity) - Math.sign(a.report.capacity) || a.ageMs - b.ageMs)
      .map(({ worker, report: { shard } }) => ({ worker, shard, inspector: this.observed.inspectorOf(worker) }));
  }

  async metrics(): Promise<string> {
    await endsWithin(this.#instruments.clock, LOOK_MS, this.#backlogs.look());
    await this.observed.refresh();
    return exposition({
      totals: this.observed.totals.snapshot(),
      fresh: this.#fresh(),
      fleet: this.shardObservability(),
      alerts: this.alerts(),
      backlogs: this.#backlogs.byFamily(),
    });
  }

  #tick(): void {
    const { accounts, totals, speaks } = this.observed;
    const reported = this.#reports.latest();
    for (const one of reported) if (!this.#isShown(one, reported)) this.#reports.forget(one.worker);
    totals.trim(reported.length + 1);
    this.#points.push(pointOf(this.#instruments.clock.wall(), this.#fresh(), accounts.online().length));
    // Until a first report could have come, a hub that has just started sees no fleet.
    if (this.#points.length * TICK_MS < STALE_MS) return;
    this.alerts();
    if (speaks()) for (const push of this.pushes.values()) void push.update([...this.#news.values()]);
  }

  /** A worker that has gone is shown, as stale, until its shard is given up or has a newer one. */
  #isShown({ worker, report: { shard }, ageMs }: Reported, all: readonly Reported[]): boolean {
    if (this.observed.stateOf(worker) !== "gone") return true;
    return this.observed.isMissed(shard) && !all.some((other) => other.report.shard === shard && other.ageMs < ageMs);
  }

  #shown(): Reported[] {
    return this.#reports
      .latest()
      .filter((one, _, all) => this.#isShown(one, all))
      .sort((a, b) => a.report.shard.localeCompare(b.report.shard, "en", { numeric: true }));
  }

  #stateOf({ worker, ageMs }: Reported): WorkerFigures["state"] {
    const state = this.observed.stateOf(worker);
    return state === "gone" || ageMs > STALE_MS ? "stale" : state;
  }

  /** With those whose report is late, so that their alerts do not flicker. */
  #present(): Reported[] {
    return this.#reports.latest().filter(({ worker }) => this.observed.stateOf(worker) !== "gone");
  }

  #fresh(): Reported[] {
    return this.#reports.latest().filter((reported) => this.#stateOf(reported) !== "stale");
  }

  #spans() {
    return this.#fresh().map(({ recently }) => recently);
  }

  #codes(): string[] {
    return [...new Set(this.alerts().map(({ code }) => code))];
  }

  #workerFigures(reported: Reported): WorkerFigures {
    const { worker, report, ageMs, recently } = reported;
    return {
      shard: report.shard,
      state: this.#stateOf(reported),
      address: report.address,
      accounts: this.observed.accountsOn(worker),
      capacity: report.capacity,
      memory_bytes: report.memoryBytes,
      uptime_ms: report.uptimeMs,
      report_age_ms: Math.round(ageMs),
      ...dispatchFiguresOf(report.metrics, [recently]),
      ...coordinationFiguresOf(report.metrics, [recently]),
    };
  }

  #anyInspector(): Inspector {
    const [first] = this.askable();
    if (!first) throw new Error("No worker is ready.");
    return first.inspector;
  }
}
