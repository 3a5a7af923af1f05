import { Hono } from "hono";
import { stream } from "hono/streaming";
import { userId } from "#chat";
import { reasonOf } from "#errors";
import { commandSchema, type Fleet, type Step } from "./fleet.ts";
import { bodyUpTo, parsed } from "./parsed.ts";

const MAX_COMMAND_BYTES = 4096;

export function fleetRoutes(fleet: Fleet): Hono {
  // `localeCompare` would make one for each comparison.
  const { compare } = new Intl.Collator("en", { numeric: true });
  return new Hono()
    .get("/shards", (c) => c.json(fleet.status()))
    .get("/accounts", (c) => c.json(fleet.accounts().sort((a, b) => compare(a.account, b.account))))
    .get("/place", async (c) => {
      if (!fleet.place) return c.json({ error: "Only a hub places accounts." }, 404);
      const header = c.req.header("x-self-id") ?? "";
      const self = /^\d+$/.test(header) ? Number(header) : 0;
      const account = self && Number.isSafeInteger(self) ? userId("qq", self) : undefined;
      if (!account && header !== "unnamed")
        return c.json({ error: 'X-Self-ID must be a QQ number or "unnamed".' }, 400);
      const placement = await fleet.place(account);
      if ("refused" in placement) return c.json({ error: placement.refused }, 503);
      // With no body, nginx can keep its connection after an `auth_request`.
      return c.body("", 200, { "X-Oxherd-Shard": placement.shard, "X-Oxherd-Address": placement.address });
    })
    .post("/commands", bodyUpTo(MAX_COMMAND_BYTES), async (c) => {
      const command = parsed(commandSchema, await c.req.json().catch(() => undefined));
      const steps = endingInFailure(fleet.run(command));
      let step: Step | undefined = (await steps.next()).value;
      if (step?.type === "failed") return c.json({ error: step.message }, 409);
      c.header("Content-Type", "application/x-ndjson");
      return stream(c, async (body) => {
        while (step) {
          await body.writeln(JSON.stringify(step));
          step = body.aborted ? undefined : (await steps.next()).value;
        }
      });
    });
}

async function* endingInFailure(steps: AsyncGenerator<Step>): AsyncGenerator<Step, undefined> {
  try {
    yield* steps;
  } catch (error) {
    yield { type: "failed", message: reasonOf(error) };
  }
}
