import type { PluginFigures, RaisedAlert, ShardObservability } from "#admin";
import type { AdminClient } from "./admin-client.ts";
import { table } from "./terminal.ts";
import { describeAlerts, mebibytes, showStatus, use, type WatchOptions } from "./watching.ts";

const PLUGINS_SHOWN = 5;

export const status = (options: WatchOptions): Promise<void> => showStatus(options, ask, describe);

async function ask(admin: AdminClient) {
  const [fleet, alerts, plugins] = await Promise.all([
    admin.read<ShardObservability>("shard-observability"),
    admin.read<RaisedAlert[]>("alerts"),
    admin.read<PluginFigures[]>("plugins"),
  ]);
  return { healthy: alerts.length === 0, ...fleet, alerts, plugins };
}

const count = (number: number) => Math.round(number).toLocaleString("en");
const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
const ms = (time: number) => `${time < 100 ? time.toFixed(1) : count(time)} ms`;

function describe(fleet: Awaited<ReturnType<typeof ask>>): string {
  const { total, accounts, pool, claims, workers, hubs } = fleet;
  const { send_queue: sends } = total;
  const lanes = Object.entries(total.lanes).map(([lane, of]) => `${lane} ${use(of.busy, of.width, of.waiting)}`);
  const dropped = Object.entries(total.dropped).sort((a, b) => b[1] - a[1]);
  const cluster = `${count(fleet.forwards)} forwards, ${count(claims.won)} claims won and ${count(claims.lost)} lost, ${count(fleet.takeovers)} takeovers`;
  const summary = [
    ["Accounts", `${accounts.online} of ${accounts.known} online`],
    [
      "Messages",
      `${count(total.copies)} copies → ${count(total.group_messages)} in groups, ${count(total.private_messages)} private; ${total.messages_per_sec.toFixed(1)} a second`,
    ],
    [
      "Matchers",
      `${count(total.matchers_considered)} considered → ${count(total.matchers_selected)} selected → ${count(total.matchers_run)} run`,
    ],
    ["Index", `${percent(total.route_index_hit_ratio)} hits, ${percent(total.route_index_fallback_ratio)} fallbacks`],
    [
      "Waits",
      `${ms(total.ingress_duration_ms_p95)} to a handler at p95, ${ms(total.lane_wait_ms_avg)} for a full lane`,
    ],
    ["Lanes", `${lanes.join(", ") || "none"}${total.overloaded ? "; overloaded" : ""}`],
    ["Sends", `${count(sends.sent)} sent, ${count(sends.depth)} queued, ${count(sends.dropped)} dropped`],
    ["Pool", `${use(pool.in_use, pool.size, pool.waiting)} of a budget of ${pool.budget}`],
    ...(hubs.length > 0 ? [["Cluster", cluster]] : []),
    ["Dropped", dropped.map(([reason, times]) => `${count(times)} ${reason}`).join(", ") || "nothing"],
  ];
  const shards = workers.map((one) => [
    one.shard,
    one.state,
    one.accounts,
    one.messages_per_sec.toFixed(1),
    ms(one.ingress_duration_ms_p95),
    mebibytes(one.memory_bytes),
    `${(one.report_age_ms / 1000).toFixed(1)} s ago`,
  ]);
  const plugins = fleet.plugins
    .filter(({ runs, errors, drops }, rank) => (runs > 0 && rank < PLUGINS_SHOWN) || errors + drops > 0)
    .map((one) => [
      one.plugin,
      count(one.runs),
      ms(one.busy_ms),
      ms(one.blocked_ms),
      count(one.errors),
      count(one.drops),
    ]);
  return [
    table(summary),
    shards.length > 0 && table([["SHARD", "STATE", "ACCOUNTS", "MSG/S", "P95", "MEMORY", "REPORTED"], ...shards]),
    plugins.length > 0 && table([["PLUGIN", "RUNS", "BUSY", "BLOCKED", "ERRORS", "DROPS"], ...plugins]),
    describeAlerts(fleet.alerts),
  ]
    .filter(Boolean)
    .join("\n\n");
}
