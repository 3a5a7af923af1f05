// The script that `oxherd cluster` runs for its hub and each worker.
import { parseArgs } from "node:util";
import { startHub } from "#hub";
import { supervised } from "#supervisor";
import { systemClock } from "#time";
import { startWorker } from "#worker";
import { describeFailure } from "./failure.ts";
import { instrumentsFor, openProject } from "./project.ts";
import { runService } from "./service.ts";
import { openSettings } from "./settings.ts";

const { values, positionals } = parseArgs({ options: { config: { type: "string" } }, allowPositionals: true });
const supervisor = supervised(systemClock);

async function asHub() {
  const settings = await openSettings(values);
  const instruments = await instrumentsFor(settings);
  const log = instruments.log.child({ process: "hub" });
  await runService(log, async () => supervisor.serve(await startHub({ settings }, { ...instruments, log })));
}

async function asWorker() {
  const { project, instruments } = await openProject(values);
  const log = instruments.log.child({ process: project.settings.shard });
  await runService(log, async () => supervisor.serve(await startWorker(project, { ...instruments, log })));
}

/** Only shows that the config file and the plugins load. */
async function asTrial() {
  const { instruments } = await openProject(values);
  await runService(instruments.log.child({}, { level: "silent" }), async () =>
    supervisor.serve({ stop: async () => {} }),
  );
}

try {
  await (positionals[0] === "hub" ? asHub() : positionals[0] === "trial" ? asTrial() : asWorker());
} catch (error) {
  await supervisor.fail(describeFailure(error));
}
