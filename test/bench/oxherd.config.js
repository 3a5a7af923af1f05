import plugins from "./workload.js";

export default { sendQueueMinIntervalMs: 0, logLevel: "warn", adminPort: 0, plugins };
