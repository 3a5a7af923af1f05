import { statfs } from "node:fs/promises";
import type { Instruments } from "#telemetry";
import { type Cancel, every } from "#time";

const LOOK_EVERY_MS = 1000;
const MIB = 2 ** 20;
/** Not zero: a disk that keeps filling up has a little room whenever something is deleted. */
const FULL_BYTES = 16 * MIB;
const ROOMY_BYTES = 64 * MIB;

/** Logs when the folder's disk is full, and calls back when it has room again. */
export function watchRoom(folder: string, onRoom: () => void, { clock, log }: Instruments): Cancel {
  let full = false;
  return every(clock, LOOK_EVERY_MS, async () => {
    const disk = await statfs(folder).catch(() => undefined);
    const free = disk ? disk.bavail * disk.bsize : Number.NaN;
    if (!full && free < FULL_BYTES) {
      full = true;
      log.error(`The disk of ${folder} is full, which stops Postgres and NATS. Free ${ROOMY_BYTES / MIB} MiB or more.`);
    } else if (full && free >= ROOMY_BYTES) {
      full = false;
      log.info(`The disk of ${folder} has room again`);
      onRoom();
    }
  });
}
