import { PATIENCE_MS } from "#gate";
import type { PluginDefinition } from "#host";
import type { Instruments } from "#telemetry";
import { type Clock, endsWithin, pause } from "#time";
import type { Pipeline } from "./pipeline.ts";

const HANDLERS_MS = 2000;
const SETUP_MS = 30_000;

export interface Exchange {
  readonly unload: readonly PluginDefinition[];
  readonly load: readonly PluginDefinition[];
}

/** Exchanges plugins in a running pipeline. If the new ones cannot run, it sets the old ones up again and throws. */
export function exchangePlugins(pipeline: Pipeline, exchange: Exchange, { clock, log }: Instruments): Promise<void> {
  const { host } = pipeline;
  const unloadAll = async (plugins: readonly PluginDefinition[]) => {
    for (const { name } of plugins.toReversed()) {
      if (!(await endsWithin(clock, SETUP_MS, host.unload(name)))) log.warn(`The clean-up of "${name}" does not end`);
    }
  };

  return pipeline.intermission.during(async () => {
    // What the gate has taken in still goes to the old handlers, and they get a moment to end.
    await pause(clock, PATIENCE_MS + 50);
    await endsWithin(clock, HANDLERS_MS, pipeline.idle());
    await unloadAll(exchange.unload);
    const loaded: PluginDefinition[] = [];
    try {
      for (const plugin of exchange.load) {
        await host.load(withDeadline(plugin, clock));
        loaded.push(plugin);
      }
      host.skills.check();
    } catch (error) {
      await unloadAll(loaded);
      for (const plugin of exchange.unload) {
        await host.load(withDeadline(plugin, clock)).catch((err) => log.error({ err }, "The old version is gone too"));
      }
      throw error;
    }
  });
}

/** Every chat waits for this `setup`. */
function withDeadline(definition: PluginDefinition, clock: Clock): PluginDefinition {
  return {
    ...definition,
    async setup(plugin, config) {
      const setUp = Promise.resolve(definition.setup(plugin, config));
      if (await endsWithin(clock, SETUP_MS, setUp)) return setUp;
      throw new Error(`Its setup did not end in ${SETUP_MS / 1000} s.`);
    },
  };
}
