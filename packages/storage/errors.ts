import { DrizzleQueryError } from "drizzle-orm";
import { CodedError } from "#errors";

export type StorageErrorCode =
  /** The database is down, the connection broke, or storage is closed. A write under way may have been made. */
  | "storage_unavailable"
  /** No connection came free in time, or too much was waiting. Nothing was written. */
  | "storage_busy"
  /** A statement or a transaction ran past its limit. A write under way may have been made. */
  | "storage_timeout"
  | "storage_conflict"
  | "storage_invalid"
  | "storage_too_large"
  | "storage_locked"
  | "storage_schema_newer"
  | "storage_migration_failed";

export class StorageError extends CodedError<StorageErrorCode> {
  override readonly name = "StorageError";
}

/** Drizzle's wrapper hides the error's `code` and quotes every parameter, which may be a whole file. */
export function withoutQuery(error: unknown): unknown {
  return error instanceof DrizzleQueryError ? error.cause : error;
}
