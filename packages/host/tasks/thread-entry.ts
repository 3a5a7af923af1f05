import { createJiti } from "jiti";

export interface ThreadCall {
  readonly file: string;
  /** Differs each time that a plugin loads, so that an edited file is read again. */
  readonly load: number;
  /** The file that `import "oxherd"` gives. */
  readonly sdk: string;
  readonly args: readonly unknown[];
}

const loaded = new Map<string, { readonly load: number; readonly code: unknown }>();

export default async function call({ file, load, sdk, args }: ThreadCall): Promise<unknown> {
  if (loaded.get(file)?.load !== load) {
    const jiti = createJiti(import.meta.url, { alias: { oxherd: sdk }, moduleCache: false });
    loaded.set(file, { load, code: await jiti.import(file, { default: true }) });
  }
  const code = loaded.get(file)?.code;
  if (typeof code !== "function") throw new TypeError(`${file} must have a function as its default export.`);
  return code(...args);
}
