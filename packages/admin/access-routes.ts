import { Hono } from "hono";
import { AccessError, ruleSchema, type StoredRules } from "#access";
import type { Monitor } from "./monitor.ts";
import { bodyUpTo, parsed } from "./parsed.ts";

const MAX_RULE_BYTES = 4096;

export function accessRoutes(rules: StoredRules, monitor: Pick<Monitor, "plugins">): Hono {
  return new Hono()
    .get("/", async (c) => {
      await rules.refresh();
      return c.json({ rules: rules.book.rules });
    })
    .post("/:action{add|remove}", bodyUpTo(MAX_RULE_BYTES), async (c) => {
      const rule = parsed(ruleSchema, await c.req.json().catch(() => undefined));
      if (c.req.param("action") === "remove") return c.json({ removed: await rules.remove(rule) });

      const loaded = monitor.plugins().map(({ plugin }) => plugin);
      // A hub that has no worker yet knows of none.
      if (rule.type === "plugin" && loaded.length > 0 && !loaded.includes(rule.plugin)) {
        return c.json({ error: `There is no plugin "${rule.plugin}". There are: ${loaded.sort().join(", ")}.` }, 404);
      }
      try {
        await rules.add(rule);
        return c.json({ rule });
      } catch (error) {
        if (error instanceof AccessError) return c.json({ error: error.message }, 409);
        throw error;
      }
    });
}
