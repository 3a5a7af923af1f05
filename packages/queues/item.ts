import { codeOf, reasonOf } from "#errors";
import { decodeName } from "#storage";
import type { Instruments, Tally } from "#telemetry";
import { pause } from "#time";
import type { Committer, Step } from "./committer.ts";
import type { Contention } from "./contention.ts";
import { GiveUp, QueueError, RetryLater } from "./errors.ts";
import type { Held } from "./leases.ts";
import { pack, unpack } from "./packing.ts";
import type { Row } from "./reads.ts";
import { nameOfReceipt, RECEIPT_MS, type Receipt, type Receipts } from "./receipts.ts";
import { PRIORITIES, type Priority, type Unit } from "./unit.ts";

/** One try at a row. */
export interface Item<Payload, Progress = unknown> {
  readonly id: string;
  readonly line: string | undefined;
  readonly priority: Priority;
  readonly payload: Payload;
  /** Attempts that have failed. Crashes, conflicts and `RetryLater` do not count. */
  readonly attempts: number;
  /** As of the latest checkpoint of an earlier try. */
  readonly progress: Progress | undefined;
  /** Committed with the row's completion when the handler returns, and dropped if it throws. */
  readonly unit: Unit;
  /** Aborted when the queue stops or passes to another process. To throw after that is no failed attempt. */
  readonly signal: AbortSignal;
  /** Commits `unit` and the progress now, and leaves the row pending. If it rejects, the try is void. */
  checkpoint(progress: Progress): Promise<void>;
  /** Calls back when this try is over, its commit included. `finished` is whether the row has left the queue. */
  onEnd(callback: (finished: boolean) => void): void;
}

/** What it returns is the row's result. It runs again after a conflict on state, or a crash before the commit. */
export type ItemHandler<Payload, Progress = unknown> = (item: Item<Payload, Progress>) => unknown;

export interface RetryPolicy {
  /** Failures after which a row goes to dead letters. */
  readonly attempts: number;
  /** The wait after the given number of failures. A row keeps its place in its line meanwhile. */
  backoffMs(failures: number): number;
}

export type Ending = "done" | "retried" | "dead" | "conflict";

export interface Machinery extends Instruments {
  readonly committer: Committer;
  readonly contention: Contention;
  readonly receipts: Receipts;
  readonly ended: (ending: Ending) => Tally;
  newUnit(): Unit;
}

export interface Work {
  readonly queue: string;
  readonly held: Held;
  readonly policy: RetryPolicy;
  readonly handler: ItemHandler<unknown>;
}

const MAX_CONFLICTS = 25;
const TROUBLE_MS = 1000;
const LONGEST_WAIT_MS = 365 * 86_400_000;

/**
 * Runs a row's handler and commits what came of it. Resolves with true if the row has left its line, and otherwise
 * with how long the line must wait before it is read again.
 */
export async function runRow(row: Row, work: Work, machinery: Machinery): Promise<true | number> {
  let { progress } = row;
  let endTurn: (() => void) | undefined;

  async function commit(unit: Unit, change: Partial<Step>): Promise<void> {
    const contested = endTurn ? undefined : machinery.contention.contested(unit);
    if (contested) throw new QueueError("conflict", contested);
    unit.fence(work.held);
    const { attempts = row.attempts, ends = false, run_at = 0, progress, error } = change;
    const step = { queue: work.queue, id: row.id, stamp: row.stamp, attempts, ends, run_at, progress, error };
    // To commit again is safe, as the stamp lets it hold once, and it spares a second run of the handler.
    for (let tries = 1; ; tries++) {
      try {
        await machinery.committer.commit(unit, step);
        break;
      } catch (error) {
        if (error instanceof QueueError || tries === 3 || work.held.signal.aborted) throw error;
        await pause(machinery.clock, TROUBLE_MS, work.held.signal);
      }
    }
    row.stamp++;
    endTurn?.();
    endTurn = undefined;
  }

  function end(unit: Unit, receipt: Receipt, { attempts, error }: Partial<Step> = {}): Promise<void> {
    // A result that rests on no write is true whether or not the commit holds, so it need not wait for it.
    if (row.receipt && !(unit.isEmpty && error === undefined && machinery.receipts.keep(row.receipt, receipt))) {
      unit.marks.push({ name: nameOfReceipt(row.receipt), ms: RECEIPT_MS, value: pack(receipt) });
    }
    return commit(unit, { attempts, error, ends: true });
  }

  async function fail(thrown: unknown): Promise<true | number> {
    const { clock, log, ended, newUnit } = machinery;
    const postponed = thrown instanceof RetryLater;
    const attempts = row.attempts + Number(!postponed);
    if (postponed || (attempts < work.policy.attempts && !(thrown instanceof GiveUp))) {
      const ms = Math.min((postponed ? thrown.ms : work.policy.backoffMs(attempts)) || 0, LONGEST_WAIT_MS);
      await commit(newUnit(), { attempts, run_at: clock.wall() + ms });
      ended("retried").add();
      return isLined(row) ? ms : 0;
    }
    const err = thrown instanceof GiveUp ? thrown.cause : thrown;
    const message = reasonOf(err).slice(0, 2000);
    const receipt = { code: codeOf(err) ?? "", message };
    await end(newUnit(), receipt, { attempts, error: JSON.stringify(message) });
    ended("dead").add();
    log.error({ err, queue: work.queue, id: row.id }, "A row went to dead letters. See `oxherd queues status`");
    return true;
  }

  /** Throws only what kept it from committing. */
  async function tryOnce(onEnd: Item<unknown>["onEnd"]): Promise<true | number> {
    const unit = machinery.newUnit();
    let checkpoints: Promise<void> | undefined;
    const item: Item<unknown> = {
      id: row.id,
      line: isLined(row) ? decodeName(row.line.slice(1)) : undefined,
      priority: PRIORITIES[row.priority - 1] as Priority,
      payload: unpack(row.payload),
      attempts: row.attempts,
      progress: unpack(progress),
      unit,
      signal: work.held.signal,
      onEnd,
      checkpoint(reached) {
        const packed = pack(reached);
        const sofar = machinery.newUnit();
        sofar.absorb(unit);
        checkpoints = Promise.resolve(checkpoints).then(async () => {
          await commit(sofar, { progress: packed });
          progress = Buffer.from(packed, "base64");
        });
        return checkpoints;
      },
    };
    let result: unknown;
    try {
      result = await work.handler(item);
    } catch (error) {
      await checkpoints;
      if (unit.starved) throw error;
      return work.held.signal.aborted && !(error instanceof RetryLater) ? 0 : fail(error);
    }
    await checkpoints;
    await end(unit, { result });
    machinery.ended("done").add();
    return true;
  }

  try {
    for (let conflicts = 1; ; conflicts++) {
      const callbacks: ((finished: boolean) => void)[] = [];
      let outcome: true | number = 0;
      try {
        try {
          outcome = await tryOnce((callback) => void callbacks.push(callback));
          return outcome;
        } finally {
          for (const callback of callbacks) callback(outcome === true);
        }
      } catch (error) {
        if (!(error instanceof QueueError) || error.code !== "conflict") throw error;
        machinery.ended("conflict").add();
        if (conflicts === MAX_CONFLICTS) return await fail(error);
        endTurn?.();
        endTurn = await machinery.contention.turn(error.subject);
        if (work.held.signal.aborted) return 0;
      }
    }
  } catch (err) {
    if (err instanceof QueueError && (err.code === "gone" || err.code === "marked")) return 0;
    machinery.log.debug({ err, queue: work.queue, id: row.id }, "A row could not be committed, and will run again");
    return TROUBLE_MS;
  } finally {
    endTurn?.();
  }
}

export const isLined = (row: Row): boolean => row.line.startsWith(":");
