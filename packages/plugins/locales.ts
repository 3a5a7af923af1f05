import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// Found from the package's root, so that the source and its compiled form agree.
const root = dirname(createRequire(import.meta.url).resolve("oxherd/package.json"));

export const locales = join(root, "packages/plugins/locales");
