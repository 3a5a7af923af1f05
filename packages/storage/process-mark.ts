import { createHash } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { codeOf } from "#errors";

/** Names a process so that another can tell whether it still runs: `place-pid-birth`. */
type ProcessMark = string;

const LINUX = process.platform === "linux";

export function ownMark(): ProcessMark {
  return `${place()}-${process.pid}-${LINUX ? birthOf(process.pid) : Math.round(performance.timeOrigin)}`;
}

/** "unknown" for a process on another machine or in another container, and where its id may have been reused. */
export function fateOf(mark: ProcessMark): "running" | "gone" | "unknown" {
  const [itsPlace, , birth] = mark.split("-");
  if (itsPlace !== place()) return "unknown";
  const pid = pidOf(mark);
  if (!exists(pid)) return "gone";
  const birthNow = LINUX ? birthOf(pid) : undefined;
  if (birthNow === undefined) return "unknown";
  return birthNow === birth ? "running" : "gone";
}

export function pidOf(mark: ProcessMark): number {
  return Number(mark.split("-")[1]);
}

/** Process ids mean the same only within one place. */
function place(): string {
  const namespace = LINUX ? readlinkSync("/proc/self/ns/pid") : "";
  return createHash("sha256").update(`${hostname()} ${namespace}`).digest("hex").slice(0, 12);
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

/** When the process started, which tells it from a later one with its id. */
function birthOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The fields from the third on follow the command's name, which may hold spaces; the start time is the 22nd.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? "zombie" : fields[19];
  } catch {
    // Other users' processes may be hidden.
    return undefined;
  }
}
