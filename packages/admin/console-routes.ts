import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Context, Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { installed } from "#installed";

const BUILT = installed("dist/console");

/** The console's files need no token: a browser cannot send one for them, and they hold nothing of the fleet. */
export function consoleRoutes(): Hono {
  return new Hono()
    .get("/", (c) => serve(c, "index.html", "no-cache"))
    .get("/assets/:file{[\\w-]+\\.[a-z]+}", (c) =>
      serve(c, `assets/${c.req.param("file")}`, "max-age=31536000, immutable"),
    );
}

async function serve(c: Context, file: string, caching: string): Promise<Response> {
  const content = await readFile(join(BUILT, file), "utf8").catch(() => undefined);
  if (content === undefined) return c.text(`The console has no ${file}. In a checkout, run "npm run build".`, 404);
  return c.body(content, 200, { "Content-Type": getMimeType(file) ?? "", "Cache-Control": caching });
}
