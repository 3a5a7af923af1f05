export { type Condition, Sandbox, type SandboxOptions, type SandboxPorts } from "./sandbox.ts";
export { Scene, type SceneOrder, type SceneView, sceneOrder } from "./scene.ts";
export type { Line } from "./transcript.ts";
