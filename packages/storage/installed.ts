import { installed } from "#installed";

export const CORE_MIGRATIONS = installed("packages/storage/migrations");
export const SCHEMA_DUMP_ENTRY = installed("dist/packages/storage/transfer/schema-dump-entry.js");
export const THREAD_ENTRY = installed("dist/packages/storage/embedded/thread-entry.js");
export const CREATE_ENTRY = installed("dist/packages/storage/embedded/create-entry.js");
export const MANIFEST = installed("package.json");
export const TEMPLATES = installed("node_modules/.cache/oxherd-database");
