import { StorageError } from "./errors.ts";
import type { Backend } from "./pool.ts";
import type { StorageSettings } from "./settings.ts";

/** An `@` after the host means that a password broke the URL apart, and errors would quote its pieces. */
const WELL_FORMED = /^postgres(ql)?:\/\/[^/?#]*([/?#][^@]*)?$/;

const SESSION = [
  // By default a role named "oxherd" would put plugins' tables in Oxherd's own schema.
  "search_path=public",
  // So that the server lets go of a machine that has vanished in half a minute, and not in two hours.
  "tcp_keepalives_idle=15",
  "tcp_keepalives_interval=5",
  "tcp_keepalives_count=3",
];

export function postgresBackend(url: string, settings: StorageSettings): Backend {
  if (!WELL_FORMED.test(url)) {
    throw new StorageError(
      "storage_invalid",
      "OXHERD_DATABASE_URL must look like postgres://user:password@host:5432/database, " +
        "with any / ? # or @ in the password percent-encoded.",
    );
  }
  return {
    poolSize: settings.pgPoolSize,
    graceMs: 1000,
    advice: "Check that Postgres is running and that OXHERD_DATABASE_URL is right.",
    connection: {
      connectionString: url,
      fallback_application_name: "oxherd",
      keepAlive: true,
      options: SESSION.map((setting) => `-c ${setting}`).join(" "),
      // One stays open, by which an import can tell that the database is in use.
      min: 1,
      // Postgres goes on with a statement whose client has left, so it needs the limit too.
      statement_timeout: Math.ceil(settings.pgStatementTimeoutSec * 1000),
      lock_timeout: Math.ceil(settings.pgLockTimeoutSec * 1000),
      // For when this process is frozen. Otherwise the checkout acts first, with a better message.
      idle_in_transaction_session_timeout: Math.ceil(settings.pgIdleTransactionTimeoutSec * 2000),
    },
  };
}

/** One character that the database cannot hold would fail every write that shares its statement. */
export function encodingFault(encoding: string): string | undefined {
  // SQL_ASCII keeps bytes as they come.
  if (encoding === "UTF8" || encoding === "SQL_ASCII") return undefined;
  return `The database's encoding, ${encoding}, cannot hold all text. Use one made with: createdb -E UTF8 -T template0`;
}
