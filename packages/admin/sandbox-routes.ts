import { Hono } from "hono";
import type { Host } from "#host";
import { type SceneOrder, type SceneView, sceneOrder } from "#sandbox";
import { bodyUpTo, parsed } from "./parsed.ts";

const MAX_ORDER_BYTES = 16_384;

/** The body of `POST /api/sandbox`. */
export type SandboxOrder = SceneOrder;

/** Its answer. */
export interface SandboxView extends SceneView {
  /** What there is to try. */
  readonly commands: ReturnType<Host["help"]>;
}

/** The sandbox of one process, or of the worker that the hub has chosen for it. */
export interface SandboxDoor {
  carryOut(order: SceneOrder): Promise<SandboxView | { readonly refused: string }>;
  media(place: { line: number; segment: number }): Promise<Uint8Array | undefined>;
}

export function sandboxRoutes(sandbox: SandboxDoor): Hono {
  return new Hono()
    .post("/", bodyUpTo(MAX_ORDER_BYTES), async (c) => {
      const view = await sandbox.carryOut(parsed(sceneOrder, await c.req.json().catch(() => undefined)));
      return "refused" in view ? c.json({ error: view.refused }, 409) : c.json(view);
    })
    .get("/media/:line{\\d+}/:segment{\\d+}", async (c) => {
      const bytes = await sandbox.media({ line: Number(c.req.param("line")), segment: Number(c.req.param("segment")) });
      if (!bytes) return c.json({ error: "The sandbox has no such picture." }, 404);
      return c.body(new Uint8Array(bytes), 200, { "Content-Type": "application/octet-stream" });
    });
}
