// What a fragment in the docs may take as given.
declare const plugin: import("oxherd").Plugin;
declare const ctx: import("oxherd").MessageContext;
declare const z: typeof import("oxherd").z;
declare const arg: typeof import("oxherd").arg;
declare const defineConfig: typeof import("oxherd").defineConfig;
declare const definePlugin: typeof import("oxherd").definePlugin;

// The reader's own functions, which samples call and do not show.
declare function isAlive(url: string, signal: AbortSignal): Promise<boolean>;
declare function logIn(options: { signal: AbortSignal }): Promise<string>;
declare function moderate(text: string, signal: AbortSignal): Promise<boolean>;
declare function model(text: string, hits: readonly unknown[], signal: AbortSignal): Promise<string>;
