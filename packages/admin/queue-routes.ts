import { Hono } from "hono";
import { type Inspection, selectionSchema } from "#queues";
import { bodyUpTo } from "./parsed.ts";

const MAX_SELECTION_BYTES = 4096;

export function queueRoutes(queues: Inspection): Hono {
  return new Hono()
    .get("/", async (c) => c.json(await queues.status()))
    .post("/:action{retry|purge}", bodyUpTo(MAX_SELECTION_BYTES), async (c) => {
      const selection = selectionSchema.safeParse(await c.req.json().catch(() => undefined));
      if (!selection.success)
        return c.json({ error: selection.error.issues.map(({ message }) => message).join(" ") }, 400);
      const action = c.req.param("action") === "retry" ? "retry" : "purge";
      return c.json({ rows: await queues[action](selection.data) });
    });
}
