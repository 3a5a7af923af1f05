import { Agent, get } from "node:http";
import type { Clock } from "#time";
import type { HubAddress } from "../hub-api.ts";

const SILENCE_MS = 400;
/** When a whole fleet dials, a hub that keeps answering is worth waiting for. But clients give up after two seconds. */
const LONGEST_MS = 1000;
const CONNECTIONS = 32;

export type Verdict = { readonly shard: string } | "full" | undefined;

/** Makes the function that asks the hub where an account belongs. Undefined means that it did not say in time. */
export function askingHub(liveHub: () => HubAddress | undefined, clock: Clock): (selfId: string) => Promise<Verdict> {
  const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS, timeout: 4000 });
  let answeredAt = -Infinity;
  return (selfId) =>
    new Promise((resolve) => {
      const hub = liveHub();
      if (!hub) return resolve(undefined);
      const headers = { Authorization: `Bearer ${hub.token}`, "X-Self-ID": selfId };
      const request = get(`${hub.url}/api/place`, { headers, agent });
      const askedAt = clock.now();
      const wait = () => {
        const left = Math.min(Math.max(askedAt, answeredAt) + SILENCE_MS, askedAt + LONGEST_MS) - clock.now();
        if (left > 0) cancel = clock.after(left, wait);
        else {
          resolve(undefined);
          request.destroy();
        }
      };
      let cancel = clock.after(SILENCE_MS, wait);
      request.on("error", () => resolve(undefined));
      request.on("close", () => cancel());
      request.on("response", (response) => {
        answeredAt = clock.now();
        const shard = response.resume().headers["x-oxherd-shard"];
        resolve(typeof shard === "string" ? { shard } : response.statusCode === 503 ? "full" : undefined);
      });
    });
}
