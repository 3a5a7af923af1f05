export { type Config, loadProject, loadSettings, type Project } from "./project.ts";
export { isLoopback, resolveSettings, secretsIn } from "./resolve.ts";
export type { Settings } from "./settings.ts";
