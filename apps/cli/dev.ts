import { realpathSync } from "node:fs";
import { createRequire, register } from "node:module";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { CONFIG_FILES, type ListedPlugin, type Project } from "#config";
import type { Instruments } from "#telemetry";
import { pause } from "#time";
import { type Exchange, startUnified } from "#worker";
import { announce } from "./addresses.ts";
import { describeFailure } from "./failure.ts";
import { type GlobalOptions, openProject, readProject } from "./project.ts";
import { runService } from "./service.ts";
import { Sources } from "./sources.ts";

/** Polling sees an editor's save-by-rename and a container's mounted folder alike, on every system. */
const LOOK_EVERY_MS = 250;

export async function dev(options: GlobalOptions): Promise<void> {
  register("./fresh-imports.js", import.meta.url);
  const entries = (options.config === undefined ? CONFIG_FILES : [options.config]).map((file) => resolve(file));
  const sources = new Sources(entries);
  const { project, instruments } = await openProject(options);
  const { log } = instruments;
  await runService(log, async () => {
    const running = await startUnified(project, instruments);
    log.info(`Plugins: ${namesOf(project.plugins) || "none"}. They reload when their files change`);
    await announce(log, project.settings, running);

    const stopping = new AbortController();
    const reload = reloader(project, () => readProject(options), running.exchange, instruments);
    const watching = watch({ entries, sources, signal: stopping.signal }, reload, instruments);
    return {
      async stop() {
        stopping.abort();
        await watching;
        await running.stop();
      },
    };
  });
}

const namesOf = (plugins: readonly ListedPlugin[]) => plugins.map(({ name }) => name).join(", ");

/** Calls `reload` once the files have changed and then stood still for a look, as a save may take several writes. */
async function watch(
  { entries, sources, signal }: { entries: string[]; sources: Sources; signal: AbortSignal },
  reload: () => Promise<void>,
  { clock, log }: Instruments,
): Promise<void> {
  const differ = (a: Sources, b: Sources) => entries.some((entry) => a.stampOf(entry) !== b.stampOf(entry));
  let [loaded, seen] = [sources, sources];
  for (;;) {
    await pause(clock, LOOK_EVERY_MS, signal);
    if (signal.aborted) return;
    try {
      const before = seen;
      seen = new Sources(entries);
      if (differ(seen, before) || !differ(seen, loaded)) continue;
      forget(seen.files.filter((file) => seen.stampOf(file) !== loaded.stampOf(file)));
      loaded = seen;
      await reload();
    } catch (error) {
      log.error(`The edit is not loaded, and the plugins run as before. ${describeFailure(error)}`);
    }
  }
}

/** TypeScript, CommonJS and JSON files are all in this cache. The unchanged ones stay, with what they hold. */
function forget(files: readonly string[]): void {
  const { cache } = createRequire(import.meta.url);
  for (const file of files) {
    // jiti's keys have forward slashes on Windows too.
    for (const key of [file, realpathSync(file)]) for (const one of [key, key.replaceAll("\\", "/")]) delete cache[one];
  }
}

function reloader(
  first: Project,
  read: () => Promise<Project>,
  exchange: (exchange: Exchange) => Promise<void>,
  { log }: Instruments,
): () => Promise<void> {
  const isSame = ({ origin: a }: ListedPlugin, { origin: b }: ListedPlugin) =>
    a.definition === b.definition && isDeepStrictEqual(a.given, b.given);
  const without = (some: readonly ListedPlugin[], others: readonly ListedPlugin[]) =>
    some.filter((one) => !others.some((other) => isSame(one, other)));
  let running = first.plugins;

  return async () => {
    const { settings, plugins } = await read();
    const changed = Object.entries(settings).filter(
      ([key, now]) => !isDeepStrictEqual(now, Object(first.settings)[key]),
    );
    if (changed.length > 0) log.warn(`Restart to apply ${changed.map(([key]) => key).join(", ")}`);
    const [unload, load] = [without(running, plugins), without(plugins, running)];
    if (unload.length + load.length === 0) return;
    await exchange({ unload, load });
    running = plugins;
    const gone = unload.filter(({ name }) => !load.some((plugin) => plugin.name === name));
    if (load.length > 0) log.info(`Reloaded ${namesOf(load)}`);
    if (gone.length > 0) log.info(`Unloaded ${namesOf(gone)}`);
  };
}
