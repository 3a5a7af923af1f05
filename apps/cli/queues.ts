import { Inspection, type QueuesStatus, type Selection, selectionSchema } from "#queues";
import { openStorage } from "#storage";
import { createLogger, Metrics } from "#telemetry";
import { systemClock } from "#time";
import { AdminClient, type AdminOptions } from "./admin-client.ts";
import { openSettings } from "./settings.ts";
import { plain, table } from "./terminal.ts";

type Operations = Pick<Inspection, "status" | "retry" | "purge">;

export async function queuesStatus(options: AdminOptions & { json?: boolean }): Promise<void> {
  const status = await onQueues(options, (queues) => queues.status());
  console.log(options.json ? JSON.stringify(status) : describe(status));
}

export async function queuesChange(action: "retry" | "purge", options: AdminOptions & Selection): Promise<void> {
  const { queue, id, pending } = options;
  const selection = selectionSchema.safeParse({ queue, id, pending });
  if (!selection.success) throw new Error(selection.error.issues.map(({ message }) => message).join(" "));
  const rows = await onQueues(options, (queues) => queues[action](selection.data));
  const what = `${rows} ${pending ? "pending row" : "dead letter"}${rows === 1 ? "" : "s"}`;
  console.log(action === "retry" ? `${what} will run again.` : `Deleted ${what}.`);
}

/** Postgres is asked directly, as there may be no admin API. The embedded database admits only one process. */
async function onQueues<T>(options: AdminOptions, work: (queues: Operations) => Promise<T>): Promise<T> {
  const settings = options.url === undefined ? await openSettings(options) : undefined;
  if (!settings?.databaseUrl) return work(through(await AdminClient.open(options)));

  const log = await createLogger({ ...settings, logLevel: "error" }, []);
  const storage = await openStorage(settings, { clock: systemClock, log, metrics: new Metrics() });
  try {
    return await work(new Inspection(storage.sql));
  } finally {
    await storage.close();
  }
}

function through(admin: AdminClient): Operations {
  const change = (action: string) => async (selection: Selection) =>
    (await admin.post<{ rows: number }>(`queues/${action}`, selection)).rows;
  return { status: () => admin.read("queues"), retry: change("retry"), purge: change("purge") };
}

function describe({ queues, dead }: QueuesStatus): string {
  const inUse = queues.filter((queue) => queue.pending + queue.dead > 0);
  if (inUse.length === 0) return "Every queue is empty.";
  const sizes = table([
    ["QUEUE", "PENDING", "DELAYED", "DEAD", "CONSUMER"],
    ...inUse.map((one) => [one.queue, one.pending, one.delayed, one.dead, one.served ? "running" : "none"]),
  ]);
  const letters = table([
    ["DEAD LETTER", "QUEUE", "LINE", "ATTEMPTS", "AT", "ERROR"],
    ...dead.map(({ id, queue, line, attempts, at, error }) => {
      return [id, queue, line, attempts, new Date(at).toISOString(), error.replace(/\s+/g, " ").slice(0, 200)];
    }),
  ]);
  return plain(dead.length > 0 ? `${sizes}\n\n${letters}` : sizes);
}
