import { type Report, snapshotOf } from "#admin";
import type { Settings } from "#config";
import type { Instruments } from "#telemetry";
import { every } from "#time";
import { Deafness } from "./deafness.ts";
import type { Pipeline } from "./pipeline.ts";
import { blameStalls } from "./stalls.ts";

const REPORT_EVERY_MS = 1000;

type Subject = Pick<Report, "shard" | "address" | "capacity" | "plugins">;

/** Watches a worker, and sends its report at once, every second, and on `now`. */
export function startReporting(
  subject: Subject,
  { settings, pipeline }: { settings: Settings; pipeline: Pipeline },
  send: (report: Report) => void,
  instruments: Instruments,
): { now(): Promise<void>; stop(): unknown } {
  const { clock, metrics } = instruments;
  const startedAt = clock.now();
  const deafness = new Deafness(pipeline.accounts, pipeline.decisions, startedAt);
  const stopBlaming = blameStalls(settings.alertEventLoopMs, pipeline.host, instruments);
  const now = async () =>
    send({
      ...subject,
      memoryBytes: process.memoryUsage.rss(),
      uptimeMs: Math.round(clock.now() - startedAt),
      deaf: deafness.deaf(),
      metrics: await snapshotOf(metrics),
    });
  void now();
  const stopRepeating = every(clock, REPORT_EVERY_MS, () => {
    deafness.round(clock.now());
    void now();
  });
  return {
    now,
    stop() {
      stopRepeating();
      return stopBlaming();
    },
  };
}
