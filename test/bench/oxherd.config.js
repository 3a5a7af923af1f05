import workload from "./workload.js";

// An app that is relayed to has the workload itself.
const plugins = process.env.OXHERD_RELAY_URLS ? [] : workload;

export default { sendQueueMinIntervalMs: 0, logLevel: "warn", adminPort: 0, plugins };
