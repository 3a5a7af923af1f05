export { withoutConnections } from "./offline.ts";
export { type ListedPlugin, listPlugins, type PluginEntry } from "./plugin-list.ts";
export { CONFIG_FILES, type Config, loadProject, loadSettings, type Project } from "./project.ts";
export { isLoopback, resolveSettings, secretsIn } from "./resolve.ts";
export type { Settings } from "./settings.ts";
export { userModules } from "./user-modules.ts";
