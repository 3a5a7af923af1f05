import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// Found from the package's root, so that the source and its compiled form agree.
const root = dirname(createRequire(import.meta.url).resolve("oxherd/package.json"));

export const CORE_MIGRATIONS = join(root, "packages/storage/migrations");
export const SCHEMA_DUMP_ENTRY = join(root, "dist/packages/storage/transfer/schema-dump-entry.js");
export const THREAD_ENTRY = join(root, "dist/packages/storage/embedded/thread-entry.js");
export const MANIFEST = join(root, "package.json");
export const TEMPLATES = join(root, "node_modules/.cache/oxherd-database");
