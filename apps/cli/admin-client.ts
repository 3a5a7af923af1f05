import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { type Command, findAdminToken, findAdminUrl, type Step } from "#admin";
import type { Settings } from "#config";
import type { GlobalOptions } from "./project.ts";
import { openSettings } from "./settings.ts";
import { plain } from "./terminal.ts";

export interface AdminOptions extends GlobalOptions {
  readonly url?: string;
  readonly token?: string;
}

const READ_MS = 5000;
const START = "Start `oxherd start`, `oxherd cluster` or `oxherd hub`, or give --url.";

export class NotRunning extends Error {}

/** The admin API of a running process or hub. */
export class AdminClient {
  readonly #url: URL;
  readonly #token: string | undefined;

  private constructor(url: string, token: string | undefined) {
    const parsed = URL.parse(url);
    if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password) {
      throw new Error("--url must look like http://127.0.0.1:8081.");
    }
    if (token !== undefined && !/^[ -~]*$/.test(token)) throw new Error("The admin token must be printable ASCII.");
    this.#url = new URL(parsed.pathname.replace(/\/?$/, "/"), parsed.origin);
    this.#token = token;
  }

  static async open(options: AdminOptions): Promise<AdminClient> {
    if (options.url !== undefined && options.token !== undefined) return new AdminClient(options.url, options.token);
    return AdminClient.of(await openSettings(options), options);
  }

  static async of(settings: Settings, options: AdminOptions = {}): Promise<AdminClient> {
    const url = options.url ?? (await findAdminUrl(settings));
    if (url === undefined)
      throw new NotRunning(`Oxherd is not running with the data folder ${settings.dataDir}. ${START}`);
    return new AdminClient(url, options.token ?? settings.adminToken ?? (await findAdminToken(settings.dataDir)));
  }

  async read<T>(path: string): Promise<T> {
    const response = await this.#request(path, "application/json", { signal: AbortSignal.timeout(READ_MS) });
    return (await response.json()) as T;
  }

  async post<T>(path: string, body: object): Promise<T> {
    const response = await this.#request(path, "application/json", { method: "POST", body: JSON.stringify(body) });
    return (await response.json()) as T;
  }

  /** Throws unless the command ends well. */
  async *run(command: Command): AsyncGenerator<Step> {
    const { body } = await this.#request("commands", "application/x-ndjson", {
      method: "POST",
      body: JSON.stringify(command),
    });
    let step: Step | undefined;
    let cause: unknown;
    try {
      for await (const line of createInterface({ input: Readable.from(body ?? []) })) {
        step = JSON.parse(line) as Step;
        if (step.type !== "failed") yield step;
      }
    } catch (error) {
      cause = error;
    }
    if (step?.type === "failed") throw new Error(step.message);
    if (step?.type !== "done") throw new Error("The hub went away midway. Run the command again.", { cause });
  }

  async #request(path: string, type: string, init: RequestInit): Promise<Response> {
    const { origin } = this.#url;
    const headers = { Authorization: `Bearer ${this.#token ?? ""}` };
    const response = await fetch(new URL(`api/${path}`, this.#url), { ...init, headers, redirect: "manual" }).catch(
      (error) => {
        if (error.cause?.code === "ECONNREFUSED") throw new NotRunning(`Oxherd is not running at ${origin}. ${START}`);
        throw new Error(`The admin API at ${origin} does not answer.`, { cause: error.cause ?? error });
      },
    );
    if (response.ok && response.headers.get("content-type")?.startsWith(type)) return response;
    if (response.status === 401) {
      const problem = this.#token === undefined ? "needs the admin token" : "refuses this admin token";
      throw new Error(`${origin} ${problem}. Give --token, or set OXHERD_ADMIN_TOKEN.`);
    }
    const { error } = Object(await response.json().catch(() => undefined));
    throw new Error(
      error ? plain(`${error}`) : `${origin} is not Oxherd's admin API (HTTP ${response.status}). Check the port.`,
    );
  }
}
