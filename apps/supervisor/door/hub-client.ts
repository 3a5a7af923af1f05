import { Agent, get } from "node:http";
import type { Clock } from "#time";

/** Clients give up a handshake after two seconds. */
const PATIENCE_MS = 500;
const CONNECTIONS = 32;

export type Verdict = { readonly shard: string } | "full" | undefined;

/** Where the hub's admin API is. */
export interface HubAddress {
  readonly url: string;
  readonly token: string;
}

/** Makes the function that asks the hub where an account belongs. Undefined means that it did not say in time. */
export function hubClient(liveHub: () => HubAddress | undefined, clock: Clock): (selfId: string) => Promise<Verdict> {
  const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS, timeout: 4000 });
  return (selfId) =>
    new Promise((resolve) => {
      const hub = liveHub();
      if (!hub) return resolve(undefined);
      const headers = { Authorization: `Bearer ${hub.token}`, "X-Self-ID": selfId };
      const request = get(`${hub.url}/api/place`, { headers, agent });
      const cancel = clock.after(PATIENCE_MS, () => {
        resolve(undefined);
        request.destroy();
      });
      request.on("error", () => resolve(undefined));
      request.on("close", cancel);
      request.on("response", (response) => {
        const shard = response.resume().headers["x-oxherd-shard"];
        resolve(typeof shard === "string" ? { shard } : response.statusCode === 503 ? "full" : undefined);
      });
    });
}
