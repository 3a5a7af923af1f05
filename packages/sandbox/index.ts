export { type Condition, Sandbox, type SandboxOptions, type SandboxPorts } from "./sandbox.ts";
export { Scene, type SceneMember, type SceneOrder, type SceneView, sceneOrder } from "./scene.ts";
export type { ShownLine, ShownPart } from "./shown.ts";
export type { Line } from "./transcript.ts";
