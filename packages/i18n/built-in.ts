import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Catalog } from "./catalog.ts";

// Found from the package's root, so that the source and its compiled form agree.
const root = dirname(createRequire(import.meta.url).resolve("oxherd/package.json"));

let catalog: Catalog | undefined;

/** What the runtime itself says in chats. It is read at first use, which most commands of the CLI never come to. */
export function builtIn(): Catalog {
  catalog ??= new Catalog(join(root, "packages/i18n/locales"));
  return catalog;
}
