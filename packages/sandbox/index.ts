export { type Condition, Sandbox, type SandboxOptions, type SandboxPorts } from "./sandbox.ts";
export type { Line } from "./transcript.ts";
