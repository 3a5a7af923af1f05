// The script that `oxherd cluster` runs for its hub and each worker.
import { parseArgs } from "node:util";
import { startHub } from "#hub";
import { supervised } from "#supervisor";
import { systemClock } from "#time";
import { startWorker } from "#worker";
import { describeFailure } from "./failure.ts";
import { openProject } from "./project.ts";
import { runService } from "./service.ts";

const { values, positionals } = parseArgs({ options: { config: { type: "string" } }, allowPositionals: true });
const start = positionals[0] === "hub" ? startHub : startWorker;
const supervisor = supervised(systemClock);

try {
  const { project, instruments } = await openProject(values);
  const log = instruments.log.child({ process: start === startHub ? "hub" : project.settings.shard });
  await runService(log, async () => supervisor.serve(await start(project, { ...instruments, log })));
} catch (error) {
  await supervisor.fail(describeFailure(error));
}
