import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// Found from the package's root, so that the source and its compiled form agree.
const root = dirname(createRequire(import.meta.url).resolve("oxherd/package.json"));

/** A folder that ships beside the stock plugins' source. */
export const shipped = (folder: string): string => join(root, "packages/plugins", folder);
