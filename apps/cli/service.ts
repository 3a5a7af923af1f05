import type { Logger } from "#telemetry";

/** Runs a service until SIGTERM, Ctrl+C or the closing of its terminal, then stops it and ends the process. */
export async function runService(log: Logger, start: () => Promise<{ stop(): Promise<void> }>): Promise<never> {
  // A plugin's stray promise or timer must not take every account offline.
  process.on("unhandledRejection", (err) => log.error({ err }, "A promise failed with nobody waiting for it"));
  process.on("uncaughtException", (err) => log.error({ err }, "An error was thrown outside any handler"));

  // The handlers stay: a terminal and npm both pass on one Ctrl+C, and the second must not cut the stop short.
  const signalled = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
  });
  const starting = start();
  const service = await Promise.race([starting, signalled.then(() => undefined)]);
  log.info({ signal: await signalled }, "Stopping");
  await service?.stop();
  // Plugins may have left timers or sockets open.
  process.exit(0);
}
