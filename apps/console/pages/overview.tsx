import type { DispatchFigures, Point, RaisedAlert } from "#admin";
import { ask } from "../api.ts";
import { clock, count, duration, percent } from "../format.ts";
import { Bar, Card, Live, type Tone, toneOfUse } from "../parts/blocks.tsx";
import { Chart } from "../parts/chart.tsx";
import { usePoll } from "../poll.ts";
import { useWords } from "../preferences.ts";
import type { PageProps } from "../shell.tsx";

const KEPT_MS = 600_000;

async function extendSeries(known: Point[] = []): Promise<Point[]> {
  const since = known.at(-1)?.time ?? 0;
  const fresh = (await ask<Point[]>(`series?since=${since}`)).filter(({ time }) => time > since);
  const newest = fresh.at(-1)?.time ?? since;
  return [...known, ...fresh].filter(({ time }) => time > newest - KEPT_MS);
}

export function Overview({ fleet: { total, accounts, workers, pool }, alerts }: PageProps) {
  const t = useWords();
  const series = usePoll(extendSeries, 1000);
  const p95 = total.ingress_duration_ms_p95;
  const up = workers.filter(({ state }) => state !== "stale").length;
  return (
    <>
      <Alerts alerts={alerts} />
      {accounts.known === 0 && (
        <p class="notice">
          {t.noAccounts[0]} · <a href="#/sandbox">{t.trySandbox}</a>
        </p>
      )}
      <dl class="tiles">
        <Tile label={t.messagesPerSec} value={count(total.messages_per_sec)} note={t.lately} />
        <Tile label={t.ingress} value={p95 ? duration(p95) : "–"} note={t.ingressNote} warns={p95 > 100} />
        <Tile
          label={t.accountsOnline}
          value={count(accounts.online)}
          note={t.ofAll(count(accounts.known))}
          warns={accounts.online < accounts.known}
        />
        <Tile label={t.workersUp} value={count(up)} note={t.ofAll(count(workers.length))} warns={up < workers.length} />
        <Tile
          label={t.sendQueue}
          value={count(total.send_queue.depth)}
          note={t.sentSoFar(count(total.send_queue.sent))}
        />
        <Tile
          label={t.poolPressure}
          value={percent(pool.pressure)}
          note={t.poolNote(pool.in_use, pool.budget)}
          warns={pool.pressure > 0.85}
        />
      </dl>
      <Live of={series}>{(points) => <Charts points={points} />}</Live>
      <div class="grid thirds">
        <Funnel total={total} />
        <Lanes total={total} />
        <Dropped total={total} />
      </div>
    </>
  );
}

function Tile({ label, value, note, warns }: { label: string; value: string; note: string; warns?: boolean }) {
  return (
    <div class={warns ? "card warn" : "card"}>
      <dt>{label}</dt>
      <dd>
        <b>{value}</b>
        <small>{note}</small>
      </dd>
    </div>
  );
}

function Alerts({ alerts }: { alerts: readonly RaisedAlert[] }) {
  const t = useWords();
  if (alerts.length === 0) return null;
  return (
    <ul class="alerts notice bad">
      {alerts.map(({ code, subject, message, since }) => (
        <li key={`${code} ${subject}`}>
          <strong>{t.alerts[code] ?? code}</strong>
          <span lang="en">{message}</span>
          <time>{t.since(clock(since))}</time>
        </li>
      ))}
    </ul>
  );
}

function Charts({ points }: { points: readonly Point[] }) {
  const t = useWords();
  const charts = [
    [t.traffic, count, ["copies", t.copies, "slate"], ["messages", t.messages, "blue"], ["sent", t.sent, "green"]],
    [t.ingress, duration, ["ingress_ms_p95", "p95", "accent"]],
    [
      t.work,
      count,
      ["lane_busy", t.running, "blue"],
      ["lane_waiting", t.waiting, "amber"],
      ["send_queue_depth", t.sendQueue, "green"],
    ],
    [t.losses, count, ["shed", t.shed, "amber"], ["failures", t.errors, "red"]],
  ] as const;
  return (
    <div class="grid halves">
      {charts.map(([title, format, ...lines]) => (
        <Chart key={lines[0][0]} title={title} points={points} lines={lines} format={format} />
      ))}
    </div>
  );
}

type Gauge = readonly [label: string, value: string, share: number, tone?: Tone];

function Gauges({ rows }: { rows: readonly Gauge[] }) {
  return (
    <ul class="gauges">
      {rows.map(([label, value, share, tone]) => (
        <li key={label}>
          <span>{label}</span>
          <b>{value}</b>
          <Bar share={share} tone={tone} />
        </li>
      ))}
    </ul>
  );
}

function relative(counts: readonly (readonly [string, number])[]): Gauge[] {
  const most = Math.max(1, ...counts.map(([, n]) => n));
  return counts.map(([label, n]) => [label, count(n), n / most]);
}

function Funnel({ total }: { total: DispatchFigures }) {
  const t = useWords();
  const stages = [
    [t.copiesHeard, total.copies],
    [t.messagesOnce, total.group_messages + total.private_messages],
    [t.considered, total.matchers_considered],
    [t.selected, total.matchers_selected],
    [t.handlersRun, total.matchers_run],
    [t.sent, total.send_queue.sent],
  ] as const;
  return (
    <Card title={t.funnel} aside={<small>{t.sinceStart}</small>}>
      <Gauges rows={relative(stages)} />
      <small>{t.indexNote(percent(total.route_index_hit_ratio), percent(total.route_index_fallback_ratio))}</small>
    </Card>
  );
}

function Lanes({ total }: { total: DispatchFigures }) {
  const t = useWords();
  const rows = Object.entries(total.lanes).map(([lane, { busy, width, waiting }]): Gauge => {
    const use = `${busy} / ${width}${waiting > 0 ? ` · ${t.waiting} ${count(waiting)}` : ""}`;
    return [lane, use, busy / width, toneOfUse(busy / width)];
  });
  return (
    <Card title={t.lanes} aside={<small>{total.overloaded ? t.overloaded : t.slotsInUse}</small>}>
      <Gauges rows={rows} />
      <small>{t.laneNote(duration(total.lane_wait_ms_avg), count(total.overload_signals))}</small>
    </Card>
  );
}

function Dropped({ total }: { total: DispatchFigures }) {
  const t = useWords();
  const reasons = Object.entries(total.dropped)
    .filter(([, n]) => n > 0)
    .sort(([, a], [, b]) => b - a);
  return (
    <Card title={t.dropped} aside={<small>{t.sinceStart}</small>}>
      {reasons.length > 0 ? <Gauges rows={relative(reasons)} /> : <p class="empty">{t.nothingDropped}</p>}
    </Card>
  );
}
