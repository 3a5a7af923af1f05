import { installed } from "#installed";
import { Catalog } from "./catalog.ts";

let catalog: Catalog | undefined;

/** What the runtime itself says in chats. It is read at first use, which most commands of the CLI never come to. */
export function builtIn(): Catalog {
  catalog ??= new Catalog(installed("packages/i18n/locales"));
  return catalog;
}
