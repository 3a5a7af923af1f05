import type { AccountId } from "#chat";
import type { Settings } from "#config";
import type { Host } from "#host";
import type { Running } from "#queues";
import type { Telegram } from "#telegram";

export type Stage = Settings["telegramStages"][number];

export interface Stages {
  /** Fetches no more, and resolves when the updates that are being handled have been committed. */
  stopIntake(): Promise<unknown>;
  /** Resolves when the sends in flight have ended. The rest stay in the outbox. */
  stopOutput(): Promise<void> | undefined;
}

/** The path of a Telegram update: Input → inbox → Proc → outbox → Output. Each stage may be in another process. */
export function startStages(
  stages: readonly Stage[],
  { telegram, host, resumed }: { telegram: Telegram; host: Host; resumed(): unknown },
  preferred?: (bot: AccountId) => boolean,
): Stages {
  const run = (stage: Stage, start: () => Running) =>
    telegram.bots.size > 0 && stages.includes(stage) ? start() : undefined;
  const input = run("input", () => telegram.startInput({ preferred, help: host.help() }));
  const proc = run("proc", () => host.startProc(() => telegram.caughtUp().then(resumed)));
  const output = run("output", () => telegram.startOutput({ preferred }));
  return { stopIntake: () => Promise.all([input?.stop(), proc?.stop()]), stopOutput: () => output?.stop() };
}
