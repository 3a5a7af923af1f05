// Serves the reference workload on the built product, and prints one line of JSON once it is ready.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { startUnified } from "#worker";
import { describeFailure } from "../../dist/apps/cli/failure.js";
import { openProject } from "../../dist/apps/cli/project.js";
import { runService } from "../../dist/apps/cli/service.js";

const { values } = parseArgs({
  options: {
    config: { type: "string", default: fileURLToPath(new URL("oxherd.config.js", import.meta.url)) },
    port: { type: "string", default: "8080" },
    data: { type: "string", default: ".data/bench" },
    token: { type: "string", default: "" },
    workers: { type: "string" },
    relay: { type: "string", multiple: true, default: [] },
    "telegram-api": { type: "string", default: "" },
    "telegram-token": { type: "string", default: "" },
  },
});

const { config } = values;
// As variables, since a cluster's processes each load the config file for themselves.
Object.assign(process.env, {
  OXHERD_PORT: values.port,
  OXHERD_DATA_DIR: resolve(values.data),
  OXHERD_ONEBOT_TOKEN: values.token,
  OXHERD_ADMIN_TOKEN: values.token,
  OXHERD_RELAY_URLS: values.relay.join(),
  OXHERD_TELEGRAM_API_ROOT: values["telegram-api"],
  OXHERD_TELEGRAM_TOKENS: values["telegram-token"],
});

function announce({ adminPort }, workers) {
  console.log(JSON.stringify({ ready: true, admin: `http://127.0.0.1:${adminPort}`, workers }));
}

async function serveAlone() {
  const { project, instruments } = await openProject({ config });
  await runService(instruments.log, async () => {
    const running = await startUnified(project, instruments);
    announce(running, [process.pid]);
    return running;
  });
}

async function serveCluster(workers) {
  const { cluster } = await import("../../dist/apps/cli/cluster.js");
  await cluster({ config, workers }, (running) => announce(running, running.workerPids()));
}

await (values.workers === undefined ? serveAlone() : serveCluster(values.workers)).catch((error) => {
  console.error(describeFailure(error));
  process.exit(1);
});
