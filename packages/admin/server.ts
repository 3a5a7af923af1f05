import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { timingSafeEqual } from "hono/utils/buffer";
import type { StoredRules } from "#access";
import type { Inspection } from "#queues";
import type { Instruments } from "#telemetry";
import { accessRoutes } from "./access-routes.ts";
import { adminPortOf, noteAdminUrl } from "./address.ts";
import { consoleRoutes } from "./console-routes.ts";
import type { Fleet } from "./fleet.ts";
import { fleetRoutes } from "./fleet-routes.ts";
import type { Monitor } from "./monitor.ts";
import { monitorRoutes } from "./monitor-routes.ts";
import { ownOriginOnly, securityHeaders } from "./origins.ts";
import { queueRoutes } from "./queue-routes.ts";
import { type SandboxDoor, sandboxRoutes } from "./sandbox-routes.ts";
import type { AdminSettings } from "./settings.ts";
import { storedAdminToken } from "./token.ts";

/** After a restart the door asks about the whole fleet at once. */
const BACKLOG = 4096;

export interface AdminServer {
  readonly port: number;
  close(): Promise<void>;
}

interface Served {
  isReady(): boolean;
  readonly fleet?: Fleet;
  readonly queues?: Inspection;
  readonly monitor?: Monitor;
  readonly rules?: StoredRules;
  readonly sandbox?: SandboxDoor;
}

/** The admin API of one process or a hub, where the CLI will find it. */
export async function serveFleetAdmin(
  settings: AdminSettings & { readonly port: number; readonly dataDir: string },
  served: Required<Served>,
  instruments: Instruments,
): Promise<AdminServer> {
  const adminToken = settings.adminToken ?? (await storedAdminToken(settings.dataDir));
  const server = await serveAdmin({ ...settings, adminPort: adminPortOf(settings), adminToken }, served, instruments);
  // A hub needs no disk, so its folder may be read-only.
  const forget = await noteAdminUrl(settings, server.port).catch((error) =>
    instruments.log.warn(`The admin API's address is not kept for the CLI. ${error.message}`),
  );
  return { port: server.port, close: () => server.close().then(() => forget?.()) };
}

/** Without a token, it answers only the two probes. */
export async function serveAdmin(
  { adminHost: host, adminPort: port = 0, adminToken: token, adminAllowedHosts: allowedHosts }: AdminSettings,
  { isReady, fleet, queues, rules, monitor, sandbox }: Served,
  { metrics, log }: Instruments,
): Promise<AdminServer> {
  const app = new Hono()
    .use(securityHeaders, ownOriginOnly(host, allowedHosts))
    .get("/healthz", (c) => c.text("ok"))
    .get("/readyz", (c) => (isReady() ? c.text("ready") : c.text("not ready", 503)))
    .route("/", fleet ? consoleRoutes() : new Hono())
    .use(async (c, next) => {
      c.header("Cache-Control", "no-store");
      if (token && (await timingSafeEqual(c.req.header("authorization") ?? "", `Bearer ${token}`))) return next();
      return c.json({ error: "Send the admin token as Authorization: Bearer …" }, 401, {
        "WWW-Authenticate": "Bearer",
      });
    })
    .get("/metrics", async (c) =>
      c.text(await (monitor ?? metrics.registry).metrics(), 200, { "Content-Type": metrics.registry.contentType }),
    )
    .route("/api", fleet ? fleetRoutes(fleet) : new Hono())
    .route("/api", monitor ? monitorRoutes(monitor) : new Hono())
    .route("/api/access", rules && monitor ? accessRoutes(rules, monitor) : new Hono())
    .route("/api/queues", queues ? queueRoutes(queues) : new Hono())
    .route("/api/sandbox", sandbox ? sandboxRoutes(sandbox) : new Hono())
    .notFound((c) => c.json({ error: fleet ? "There is no such path." : "This is a worker. Ask the hub." }, 404))
    .onError((err, c) => {
      if (err instanceof HTTPException) return c.json({ error: err.message }, err.status);
      log.error({ err }, "An admin request failed");
      return c.json({ error: err.message }, 500);
    });

  // The adapter would otherwise replace the global Request and Response, which plugins use with fetch.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen({ host, port, backlog: BACKLOG }), "listening").catch((cause) => {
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
