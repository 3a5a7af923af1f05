import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { type Frame, framesOf } from "#telemetry";

const PACKAGES = fileURLToPath(new URL("../..", import.meta.url));
const STOCK_PLUGINS = join(PACKAGES, "plugins") + sep;

const isRuntime = ({ file }: Frame) => file.startsWith(PACKAGES) && !file.startsWith(STOCK_PLUGINS);

/** Where plugins have made their registrations, by which a stack can be laid at one's door. */
export class Sites {
  readonly #byFile = new Map<string, { readonly line: number; readonly plugin: string }[]>();

  /** To be called from within the plugin's own call. */
  note(plugin: string): void {
    const site = framesOf(new Error().stack ?? "").find((frame) => !isRuntime(frame));
    if (!site) return;
    const sites = [...(this.#byFile.get(site.file) ?? []), { line: site.line, plugin }];
    this.#byFile.set(
      site.file,
      sites.sort((a, b) => a.line - b.line),
    );
  }

  noting<Register extends (...args: never[]) => unknown>(plugin: string, register: Register): Register {
    return ((...args) => {
      this.note(plugin);
      return register(...args);
    }) as Register;
  }

  /** The outermost frame in a plugin's file decides. Of plugins that share a file, it is the last that registers above. */
  pluginOf(frames: readonly Frame[]): string | undefined {
    const frame = frames.findLast(({ file }) => this.#byFile.has(file));
    const sites = (frame && this.#byFile.get(frame.file)) ?? [];
    const above = sites.findLast(({ line }) => line <= (frame?.line ?? 0));
    return (above ?? (sites.every(({ plugin }) => plugin === sites[0]?.plugin) ? sites[0] : undefined))?.plugin;
  }
}
