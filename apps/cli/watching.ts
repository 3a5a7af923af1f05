import { setTimeout as sleep } from "node:timers/promises";
import { AdminClient, type AdminOptions } from "./admin-client.ts";
import { describeFailure } from "./failure.ts";
import { json, plain } from "./terminal.ts";

const WATCH_EVERY_MS = 1000;
/** 1 means that there is no status to show. */
const UNHEALTHY = 2;

export type WatchOptions = AdminOptions & { readonly watch?: boolean; readonly json?: boolean };

/** Shows a status once, with an exit code that tells its health, or anew every second. */
export async function showStatus<Status extends { readonly healthy: boolean }>(
  options: WatchOptions,
  ask: (admin: AdminClient) => Promise<Status>,
  describe: (status: Status) => string,
): Promise<void> {
  // The address is looked up each time, so that a watch outlives a restart.
  const read = async () => ask(await AdminClient.open(options));
  const show = options.json ? json : (status: Status) => plain(describe(status));
  const first = await read();
  if (!options.watch) process.exitCode = first.healthy ? 0 : UNHEALTHY;

  const failure = (error: unknown) =>
    options.json ? json({ healthy: false, error: describeFailure(error) }) : plain(describeFailure(error));
  for (let text = show(first); ; text = await read().then(show, failure)) {
    if (options.watch && !options.json) console.clear();
    console.log(text);
    if (!options.watch) return;
    await sleep(WATCH_EVERY_MS);
  }
}

export const use = (used: number, size: number, waiting = 0): string =>
  `${used}/${size}${waiting > 0 ? ` +${waiting}` : ""}`;

export const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`;

export const describeAlerts = (alerts: readonly { code: string; message: string }[]): string =>
  alerts.map(({ code, message }) => `ALERT ${code}: ${message}`).join("\n") || "No alerts.";
