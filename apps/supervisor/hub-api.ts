import type { Command, FleetStatus, Step } from "#admin";
import { type Clock, pause } from "#time";

const LISTED_MS = 30_000;
const LOOK_AGAIN_MS = 50;

/** Where the hub's admin API is. */
interface HubAddress {
  readonly url: string;
  readonly token: string;
}

/** What the supervisor asks of its hub, until `stopping`. */
export class HubApi {
  readonly #address: HubAddress;
  readonly #stopping: AbortSignal;
  readonly #clock: Clock;

  constructor(address: HubAddress, stopping: AbortSignal, clock: Clock) {
    this.#address = address;
    this.#stopping = stopping;
    this.#clock = clock;
  }

  /** A worker is ready a moment before the hub has heard so, and gets no accounts until then. */
  async untilUp(shards: readonly string[]): Promise<void> {
    const deadline = this.#clock.now() + LISTED_MS;
    for (;;) {
      const { workers } = (await (await this.#request("shards")).json()) as FleetStatus;
      const missing = shards.filter((name) => !workers.some(({ shard, state }) => shard === name && state === "up"));
      if (missing.length === 0) return;
      if (this.#clock.now() > deadline) throw new Error(`The hub does not list ${missing.join(", ")} as up.`);
      await pause(this.#clock, LOOK_AGAIN_MS);
    }
  }

  /** Throws unless the command ends well. */
  async run(command: Command): Promise<void> {
    const response = await this.#request("commands", { method: "POST", body: JSON.stringify(command) });
    const last: Step = JSON.parse((await response.text()).trim().split("\n").at(-1) ?? "");
    if (last.type !== "done") throw new Error(last.type === "failed" ? last.message : "The hub went away.");
  }

  async #request(path: string, init?: RequestInit): Promise<Response> {
    const { url, token } = this.#address;
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(`${url}/api/${path}`, { ...init, headers, signal: this.#stopping });
    if (!response.ok) throw new Error(((await response.json()) as { error: string }).error);
    return response;
  }
}
