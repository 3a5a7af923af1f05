// A hook of Node's module loader, which never forgets an ES module: each version of a user's file gets a URL of its own.
import type { ResolveHook } from "node:module";
import { fileURLToPath } from "node:url";
import { isUsersFile, Sources } from "./sources.ts";

export const resolve: ResolveHook = async (specifier, context, next) => {
  const resolved = await next(specifier, context);
  const file = resolved.url.startsWith("file:") && fileURLToPath(resolved.url);
  if (!file || !isUsersFile(file)) return resolved;
  const url = new URL(resolved.url);
  url.searchParams.set("version", new Sources([file]).stampOf(file));
  return { ...resolved, url: url.href };
};
