import { z } from "zod";

const MIB = 1024 * 1024;
const timeoutSec = z.number().positive().max(86_400);

export const storageSettings = {
  dataDir: z.string().min(1).default(".data").describe("Folder of the embedded database."),
  snapshotsKept: z
    .int()
    .min(0)
    .default(3)
    .describe("Snapshots of the embedded database to keep, daily and before migrations each. 0 takes none."),
  // Its form is checked on opening, by an error that does not quote the password.
  databaseUrl: z.string().optional().describe("A postgres:// URL, to use that server and not the embedded database."),
  pgPoolSize: z
    .int()
    .min(1)
    .max(999)
    .default(10)
    .describe("Most connections of one process's pool. The embedded database has one."),
  pgPoolBudget: z
    .int()
    .min(5)
    .optional()
    .describe("Most connections of a whole cluster to Postgres. By default, 60% of its `max_connections`."),
  pgMaxWaiting: z.int().min(0).default(1024).describe("Most queries that wait for a connection; more are refused."),
  pgAcquireTimeoutSec: timeoutSec.default(5).describe("Longest wait for a free connection, and for a new one to open."),
  pgStatementTimeoutSec: timeoutSec.default(30).describe("Longest that one SQL statement may run."),
  pgLockTimeoutSec: timeoutSec.default(10).describe("Longest that a statement may wait for a lock."),
  pgIdleTransactionTimeoutSec: timeoutSec
    .default(10)
    .describe("A transaction that runs no statement for this long is rolled back."),
  pgMigrationTimeoutSec: timeoutSec
    .default(600)
    .describe("Longest that one statement of a migration may run, or wait for another process's migration."),
  stateMaxBytes: z
    .int()
    .min(1)
    .max(16 * MIB)
    .default(MIB)
    .describe("Largest state value, as JSON."),
  fileMaxBytes: z
    .int()
    .min(1)
    .max(128 * MIB)
    .default(16 * MIB)
    .describe("Largest stored file."),
};

export type StorageSettings = z.infer<z.ZodObject<typeof storageSettings>>;
