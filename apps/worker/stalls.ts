import { NO_PLUGIN } from "#admin";
import type { Host } from "#host";
import { framesOf, type Instruments, throttle, watchForStalls } from "#telemetry";

const FRAMES_LOGGED = 5;

/** Counts each stall of the event loop against the plugin that caused it, until the result is called. */
export function blameStalls(stallMs: number, host: Host, { clock, log, metrics }: Instruments): () => unknown {
  if (stallMs === 0) return () => {};
  const seconds = metrics.counterBy("event_loop_blocked_seconds_total", "Stalls of the event loop", "plugin");
  const mayLog = throttle(clock, 10_000);
  seconds(NO_PLUGIN);
  return watchForStalls(
    stallMs,
    ({ ms, stack }) => {
      const frames = framesOf(stack);
      const plugin = host.sites.pluginOf(frames) ?? NO_PLUGIN;
      const at = frames.slice(0, FRAMES_LOGGED).map(({ file, line }) => `${file}:${line}`);
      seconds(plugin).add(ms / 1000);
      if (mayLog(plugin)) log.warn({ plugin, ms, at }, "The event loop was blocked");
    },
    log,
  );
}
