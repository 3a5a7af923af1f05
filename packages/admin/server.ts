import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { timingSafeEqual } from "hono/utils/buffer";
import type { Instruments } from "#telemetry";

export interface AdminServer {
  readonly port: number;
  close(): Promise<void>;
}

export async function serveAdmin(
  { host, port, token }: { host: string; port: number; token: string },
  fleet: { isReady(): boolean },
  { metrics, log }: Instruments,
): Promise<AdminServer> {
  const app = new Hono()
    .get("/healthz", (c) => c.text("ok"))
    .get("/readyz", (c) => (fleet.isReady() ? c.text("ready") : c.text("not ready", 503)))
    .use(async (c, next) => {
      if (await timingSafeEqual(c.req.header("authorization") ?? "", `Bearer ${token}`)) return next();
      return c.json({ error: "Send the admin token as Authorization: Bearer …" }, 401, {
        "WWW-Authenticate": "Bearer",
      });
    })
    .get("/metrics", async (c) =>
      c.text(await metrics.registry.metrics(), 200, { "Content-Type": metrics.registry.contentType }),
    )
    .onError((err, c) => {
      if (err instanceof HTTPException) return c.json({ error: err.message }, err.status);
      log.error({ err }, "An admin request failed");
      return c.json({ error: err.message }, 500);
    });

  // The adapter would otherwise replace the global Request and Response, which plugins use with fetch.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), "listening").catch((cause) => {
    throw new Error(`The admin API cannot listen on ${host}:${port}. Set OXHERD_ADMIN_HOST or OXHERD_ADMIN_PORT.`, {
      cause,
    });
  });
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
