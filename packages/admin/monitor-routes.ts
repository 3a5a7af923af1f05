import { Hono } from "hono";
import { z } from "zod";
import { explainedBy, historyOf, skillsOf } from "./inquiries.ts";
import type { Monitor } from "./monitor.ts";
import { bodyUpTo, parsed } from "./parsed.ts";
import { chatIdSchema, userIdSchema } from "./settings.ts";

const MAX_TEXT = 8192;

const seriesQuery = z.strictObject({ since: z.coerce.number().default(0) });

const historyQuery = z.strictObject({
  chat: chatIdSchema.optional(),
  user: userIdSchema.optional(),
  chatter: z.stringbool().default(true),
  limit: z.coerce.number().int().min(1).max(500).default(100),
});

const supposed = z.strictObject({
  text: z.string().max(MAX_TEXT),
  chat: chatIdSchema.optional(),
  user: userIdSchema.optional(),
  mention: z.boolean().optional(),
});

export function monitorRoutes(monitor: Monitor): Hono {
  const { refresh, totals } = monitor.observed;
  const freshly = <T>(view: () => T) => refresh().then(view);
  const history = (query: unknown, live: boolean) =>
    historyOf(monitor.askable(), { ...parsed(historyQuery, query), live });
  return new Hono()
    .get("/ingress-dispatch", async (c) => c.json(await freshly(() => monitor.ingressDispatch())))
    .get("/shard-observability", async (c) => c.json(await freshly(() => monitor.shardObservability())))
    .get("/alerts", async (c) => c.json(await freshly(() => monitor.alerts())))
    .get("/plugins", async (c) => c.json(await freshly(() => monitor.plugins())))
    .get("/skills", async (c) => c.json(await freshly(() => skillsOf(monitor.askable(), totals.snapshot()))))
    .get("/series", (c) => c.json(monitor.series(parsed(seriesQuery, c.req.query()).since)))
    .get("/history", async (c) => c.json(await history(c.req.query(), false)))
    .get("/trace", async (c) => c.json(await history(c.req.query(), true)))
    .post("/explain", bodyUpTo(MAX_TEXT * 8), async (c) => {
      const message = parsed(supposed, await c.req.json().catch(() => undefined));
      const explained = await explainedBy(monitor.askable(), message);
      return explained ? c.json(explained) : c.json({ error: "No worker is ready." }, 503);
    });
}
