import { type Report, snapshotOf } from "#admin";
import type { Instruments } from "#telemetry";
import { type Cancel, every } from "#time";

const REPORT_EVERY_MS = 1000;

type Subject = Pick<Report, "shard" | "address" | "capacity" | "plugins">;

/** Sends a worker's report at once, every second, and on `now`. */
export function startReporting(
  subject: Subject,
  send: (report: Report) => void,
  { clock, metrics }: Instruments,
): { now(): Promise<void>; stop: Cancel } {
  const startedAt = clock.now();
  const now = async () =>
    send({
      ...subject,
      memoryBytes: process.memoryUsage.rss(),
      uptimeMs: Math.round(clock.now() - startedAt),
      metrics: await snapshotOf(metrics),
    });
  void now();
  return { now, stop: every(clock, REPORT_EVERY_MS, now) };
}
