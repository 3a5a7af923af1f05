// Serves the reference workload on the built product, and prints one line of JSON once it is ready.
import { parseArgs } from "node:util";
import { resolveSettings, secretsIn } from "#config";
import { createLogger, Metrics } from "#telemetry";
import { systemClock } from "#time";
import { startUnified } from "#worker";
import { runService } from "../../dist/apps/cli/service.js";
import plugins from "./workload.js";

const { values } = parseArgs({
  options: {
    port: { type: "string", default: "8080" },
    data: { type: "string", default: ".data/bench" },
    token: { type: "string" },
  },
});

const settings = resolveSettings(
  {
    port: Number(values.port),
    dataDir: values.data,
    onebotToken: values.token,
    adminToken: values.token,
    adminPort: 0,
    sendQueueMinIntervalMs: 0,
    logLevel: "warn",
  },
  process.env,
);
const log = await createLogger(settings, secretsIn(settings));

await runService(log, async () => {
  const running = await startUnified({ settings, plugins }, { clock: systemClock, log, metrics: new Metrics() });
  console.log(JSON.stringify({ ready: true, admin: `http://127.0.0.1:${running.adminPort}`, workers: [process.pid] }));
  return running;
}).catch((error) => {
  console.error(error);
  process.exit(1);
});
