// The bodies of the admin API's answers. Totals count from the fleet's start. "Lately" is the last thirty seconds.
import type { Explanation } from "#host";
import type { QueuesStatus, Selection } from "#queues";
import type { SkillInfo, Trace } from "#skills";
import type { Decision } from "#telemetry";
import type { Alert, FleetStatus } from "./status.ts";

/** How far messages have come. */
export interface Funnel {
  /** One for each account that heard a message. */
  readonly copies: number;
  /** Each once. */
  readonly group_messages: number;
  readonly private_messages: number;
  readonly matchers_considered: number;
  readonly matchers_selected: number;
  readonly matchers_run: number;
  readonly route_index_hits: number;
  readonly route_index_fallbacks: number;
}

export interface LaneUse {
  readonly busy: number;
  readonly width: number;
  readonly waiting: number;
}

export interface PoolUse {
  /** The connections that may be used now. */
  readonly size: number;
  readonly in_use: number;
  readonly waiting: number;
  /** From 0 to 1, smoothed: the share in use, or how long queries wait. Of several workers, the highest. */
  readonly pressure: number;
}

/** The figures of the fleet, or of one worker. */
export interface DispatchFigures extends Funnel {
  /** Of all messages, from 0 to 1. */
  readonly route_index_hit_ratio: number;
  readonly route_index_fallback_ratio: number;
  readonly messages_per_sec: number;
  /** From receipt to a handler's start, lately. 0 when none has started. */
  readonly ingress_duration_ms_p95: number;
  /** Over the handlers that had to wait, lately. */
  readonly lane_wait_ms_avg: number;
  /** Slots in use now, in all lanes. */
  readonly lane_busy: number;
  readonly lanes: Readonly<Record<string, LaneUse>>;
  readonly overload_signals: number;
  /** Whether optional work yields now. */
  readonly overloaded: boolean;
  /** How many prefetches were left out for overload. */
  readonly prefetch_paused: number;
  readonly send_queue: { readonly depth: number; readonly dropped: number; readonly sent: number };
  readonly pool_budget: PoolUse;
  /** By reason. */
  readonly dropped: Readonly<Record<string, number>>;
}

/** `GET /api/ingress-dispatch` */
export interface IngressDispatch extends DispatchFigures {
  /** The codes of the alerts that are raised, each once. */
  readonly alerts: readonly string[];
}

/** What workers do to act as one. */
export interface CoordinationFigures {
  readonly claims: { readonly won: number; readonly lost: number };
  readonly forwards: number;
  /** Copies that were routed again, as their holder did not confirm them. */
  readonly replays: number;
  /** Groups that passed from one account to another. */
  readonly takeovers: number;
  readonly buffers: { readonly standby_copies: number; readonly bytes: number; readonly unsaved_bytes: number };
}

/** Its totals count from the worker's own start. */
export interface WorkerFigures extends DispatchFigures, CoordinationFigures {
  readonly shard: string;
  readonly state: "up" | "draining" | "stale";
  readonly address: string;
  /** Online now. */
  readonly accounts: number;
  /** 0 for a process that runs only jobs or stages. */
  readonly capacity: number;
  readonly memory_bytes: number;
  readonly uptime_ms: number;
  readonly report_age_ms: number;
}

/** `GET /api/shard-observability` */
export interface ShardObservability extends CoordinationFigures {
  /** None when the fleet is one process. */
  readonly hubs: FleetStatus["hubs"];
  readonly workers: readonly WorkerFigures[];
  readonly accounts: { readonly online: number; readonly known: number };
  /** `budget` is the most connections that the whole fleet may have. */
  readonly pool: PoolUse & { readonly budget: number };
  readonly total: DispatchFigures;
  readonly alerts: readonly string[];
}

/** `GET /api/alerts` gives a list of these, the oldest first. */
export interface RaisedAlert extends Alert {
  /** Milliseconds since the epoch. */
  readonly since: number;
}

/** `GET /api/series?since=<time>` gives a list of these: one a second for ten minutes, the oldest first. */
export interface Point {
  /** Milliseconds since the epoch. */
  readonly time: number;
  // A second.
  readonly copies: number;
  readonly messages: number;
  readonly matchers_run: number;
  readonly sent: number;
  readonly shed: number;
  readonly failures: number;
  /** Null when no handler started. */
  readonly ingress_ms_p95: number | null;
  // At that moment.
  readonly lane_busy: number;
  readonly lane_waiting: number;
  readonly send_queue_depth: number;
  readonly pool_pressure: number;
  readonly accounts_online: number;
  readonly memory_bytes: number;
}

/** `GET /api/plugins` gives a list of these, the busiest first. */
export interface PluginFigures {
  readonly plugin: string;
  readonly runs: number;
  /** On the event loop, until each handler's first `await`. For passive handlers it is an estimate from a sample. */
  readonly busy_ms: number;
  /** From each handler's start to its end. */
  readonly elapsed_ms: number;
  /** In stalls of the event loop that were traced to it, before or after an `await`. */
  readonly blocked_ms: number;
  /** Handlers that threw or timed out. */
  readonly errors: number;
  /** Handlers that were shed. */
  readonly drops: number;
}

/** `GET /api/queues` */
export type QueuesView = QueuesStatus;

/** The body of `POST /api/queues/retry` and `/purge`, which answer `{ rows }`. */
export type QueueSelection = Selection;

/** What was asked of every worker. */
interface FromWorkers {
  /** The shards that did not answer, and whose part is missing. */
  readonly unanswered: readonly string[];
}

/** `GET /api/skills`. Each skill's `needs` are the graph's edges. */
export interface SkillsView extends FromWorkers {
  /** `breaker` is the worst of `breakers`, which has each shard's. `outcomes` are totals. */
  readonly skills: readonly (SkillInfo & {
    readonly breakers: Readonly<Record<string, SkillInfo["breaker"]>>;
    readonly outcomes: Readonly<Record<string, number>>;
  })[];
  /** The latest 50, the oldest first. */
  readonly traces: readonly (Trace & { readonly shard: string })[];
}

export interface FleetDecision extends Omit<Decision, "id"> {
  /** It stays the same while steps are added. */
  readonly id: string;
  /** Where it was decided. */
  readonly shard: string;
}

/**
 * `GET /api/history?chat=&user=&chatter=&limit=`, and `GET /api/trace` with the same, which gives only what changed in
 * the last ten seconds: poll it, and replace by `id`.
 */
export interface History extends FromWorkers {
  /** The oldest first. */
  readonly decisions: readonly FleetDecision[];
}

/** The answer to `POST /api/explain`, whose body is `{ text, chat?, user?, mention? }`. */
export interface Explained extends Explanation {
  /** The worker that answered. */
  readonly shard: string;
}
