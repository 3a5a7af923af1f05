import type { WorkerFigures } from "#admin";
import { bytes, count, duration } from "../format.ts";
import { Badge, Bar, Card, Empty, Facts, toneOfUse } from "../parts/blocks.tsx";
import { question, steer } from "../parts/dialogs.tsx";
import { useWords } from "../preferences.ts";
import type { PageProps } from "../shell.tsx";

const TONES = { up: "good", draining: "warn", stale: "bad" } as const;

export function Shards({ fleet, alerts }: PageProps) {
  const t = useWords();
  const { hubs, workers, claims, buffers, pool } = fleet;
  const clustered = hubs.length > 0;
  const rebalance = () =>
    question.set({ words: t.askRebalance, action: t.rebalance, onYes: () => steer({ type: "rebalance" }, t) });
  return (
    <>
      {!clustered && <p class="notice">{t.oneProcess}</p>}
      {alerts
        .filter(({ code }) => code === "worker_down")
        .map(({ subject, message }) => (
          <p key={subject} class="notice bad">
            <strong>{t.alerts.worker_down}</strong> {message}
          </p>
        ))}
      {workers.length === 0 && (
        <div class="card">
          <Empty icon="shards" words={t.noWorkers} />
        </div>
      )}
      <div class="grid thirds">
        {workers.map((worker) => (
          <Worker key={`${worker.shard} ${worker.address}`} worker={worker} clustered={clustered} />
        ))}
      </div>
      {clustered && (
        <Card
          title={t.cluster}
          aside={
            <button type="button" onClick={rebalance}>
              {t.rebalance}
            </button>
          }
        >
          <Facts
            items={[
              [t.claimsWon, count(claims.won)],
              [t.claimsLost, count(claims.lost)],
              [t.forwards, count(fleet.forwards)],
              [t.replays, count(fleet.replays)],
              [t.takeovers, count(fleet.takeovers)],
              [t.standby, count(buffers.standby_copies)],
              [t.buffers, bytes(buffers.bytes)],
              [t.pool, `${pool.in_use} / ${pool.budget}`],
            ]}
          />
          <p class="row">
            <small>{t.hubs}</small>
            {hubs.map(({ name, leads }) => (
              <Badge key={name} tone={leads ? "good" : "plain"}>
                {name} · {leads ? t.leads : t.standsBy}
              </Badge>
            ))}
          </p>
        </Card>
      )}
    </>
  );
}

function Worker({ worker, clustered }: { worker: WorkerFigures; clustered: boolean }) {
  const t = useWords();
  const { shard, state, accounts, capacity, pool_budget: pool, ingress_duration_ms_p95: p95 } = worker;
  const drain = () =>
    question.set({
      words: t.askDrain(shard, accounts),
      action: t.drain,
      dangerous: true,
      onYes: () => steer({ type: "drain", shard }, t),
    });
  const undrain = () => steer({ type: "undrain", shard }, t);
  return (
    <Card title={shard} aside={<Badge tone={TONES[state]}>{t.states[state]}</Badge>}>
      {state === "stale" && <p class="notice bad">{t.staleFor(duration(worker.report_age_ms))}</p>}
      <ul class="gauges">
        <li>
          <span>{t.pages.accounts[0]}</span>
          <b>
            {count(accounts)} / {count(capacity)}
          </b>
          <Bar share={accounts / capacity} tone={toneOfUse(accounts / capacity)} />
        </li>
      </ul>
      <Facts
        items={[
          [t.messagesPerSec, count(worker.messages_per_sec)],
          [t.ingress, p95 ? duration(p95) : "–"],
          [t.sendQueue, count(worker.send_queue.depth)],
          [t.pool, `${pool.in_use} / ${pool.size}`],
          [t.memory, bytes(worker.memory_bytes)],
          [t.uptime, duration(worker.uptime_ms)],
        ]}
      />
      <footer class="row">
        <small>
          {worker.address} · {t.reported(duration(worker.report_age_ms))}
        </small>
        {clustered && (
          <button type="button" onClick={state === "draining" ? undrain : drain}>
            {state === "draining" ? t.undrain : t.drain}
          </button>
        )}
      </footer>
    </Card>
  );
}
