import pg from "pg";
import { reasonOf } from "#errors";
import type { Cancel, Clock } from "#time";
import { StorageError } from "./errors.ts";

export interface CheckoutLimits {
  readonly statementMs: number;
  /** The longest pause between two statements. */
  readonly idleMs: number;
}

type OnEnd = (reusable: boolean, failure?: StorageError) => void;

const QUERY_CANCELED = "57014";
const LOCK_NOT_AVAILABLE = "55P03";
/** Connection faults, and a server that ends the session. Unlike the severity, codes are not translated. */
const SESSION_ENDED = /^(08|57P)/;

/**
 * One use of a connection, for a statement or a transaction. It keeps its own deadlines, because the embedded
 * database has no timeouts and a frozen server enforces none, and ends by itself when its holder never would.
 */
export class Checkout {
  readonly #client: pg.PoolClient;
  readonly #limits: CheckoutLimits & { readonly graceMs: number };
  readonly #clock: Clock;
  readonly #onEnd: OnEnd;
  #cancelDeadline: Cancel | undefined;
  #running = 0;
  #lastFailed = false;
  #ended = false;
  #failure: StorageError | undefined;

  constructor(
    client: pg.PoolClient,
    limits: CheckoutLimits & { readonly graceMs: number },
    clock: Clock,
    onEnd: OnEnd,
  ) {
    this.#client = client;
    this.#limits = limits;
    this.#clock = clock;
    this.#onEnd = onEnd;
    client.on("error", this.#lose);
  }

  async query(query: string | pg.QueryConfig, values?: unknown[]): Promise<pg.QueryResult> {
    if (this.#ended) {
      throw (
        this.#failure ??
        new StorageError("storage_invalid", "This transaction has ended. Await every query inside its function.")
      );
    }
    if (this.#running++ === 0) this.#renewDeadline();
    try {
      const result = await this.#client.query(query, values);
      this.#lastFailed = false;
      return result;
    } catch (error) {
      this.#lastFailed = true;
      const sqlState = error instanceof pg.DatabaseError ? error.code : undefined;
      if (sqlState === QUERY_CANCELED) this.#overrun();
      else if (sqlState && SESSION_ENDED.test(sqlState)) this.#lose(error);
      throw this.#failure ?? (waitedForLock(error) ? lockTimeout() : error);
    } finally {
      this.#running--;
      this.#renewDeadline();
    }
  }

  /** For a connection that has run `listen`, and so must end with `discard`. */
  onNotification(listener: (payload: string) => void): void {
    this.#client.on("notification", ({ payload }) => listener(payload ?? ""));
  }

  /** Returns the connection to the pool, unless the next holder could inherit a transaction with it. */
  release(): void {
    // An error arrives before the status that follows it, so after one the status is not known.
    this.#end(this.#running === 0 && !this.#lastFailed && this.#client.getTransactionStatus() === "I");
  }

  /** Closes the connection, which rolls back its transaction and drops its locks and settings. */
  discard(failure?: StorageError): void {
    this.#end(false, failure);
  }

  #end(reusable: boolean, failure?: StorageError): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#failure = failure;
    this.#cancelDeadline?.();
    this.#client.off("error", this.#lose);
    this.#onEnd(reusable, failure);
  }

  #renewDeadline(): void {
    if (this.#ended) return;
    this.#cancelDeadline?.();
    this.#cancelDeadline =
      this.#running > 0
        ? this.#clock.after(this.#limits.statementMs + this.#limits.graceMs, this.#overrun)
        : this.#clock.after(this.#limits.idleMs, this.#abandon);
  }

  readonly #lose = (error: unknown) =>
    this.discard(new StorageError("storage_unavailable", `The database connection was lost: ${reasonOf(error)}.`));

  readonly #overrun = () =>
    this.discard(
      new StorageError(
        "storage_timeout",
        `A statement was stopped, as it had not finished in ${this.#limits.statementMs / 1000} s. ` +
          "Make it cheaper, or raise OXHERD_PG_STATEMENT_TIMEOUT_SEC (for a migration, OXHERD_PG_MIGRATION_TIMEOUT_SEC).",
      ),
    );

  readonly #abandon = () =>
    this.discard(
      new StorageError(
        "storage_timeout",
        `A transaction was rolled back, as it ran no statement for ${this.#limits.idleMs / 1000} s. ` +
          "Do slow work before or after it, or raise OXHERD_PG_IDLE_TRANSACTION_TIMEOUT_SEC.",
      ),
    );
}

/** `NOWAIT` fails with the same code, and its caller expects that. */
function waitedForLock(error: unknown): boolean {
  return (
    error instanceof pg.DatabaseError && error.code === LOCK_NOT_AVAILABLE && error.routine === "ProcessInterrupts"
  );
}

function lockTimeout(): StorageError {
  return new StorageError(
    "storage_timeout",
    "A statement waited too long for a lock. Look for a long transaction, or raise OXHERD_PG_LOCK_TIMEOUT_SEC.",
  );
}
