import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const root = dirname(createRequire(import.meta.url).resolve("oxherd/package.json"));

/** A path in this package. It starts from the root, so that the source and its compiled form agree. */
export const installed = (path: string): string => join(root, path);
