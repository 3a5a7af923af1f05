import { readdirSync, readFileSync } from "node:fs";

// Linux reports CPU time in hundredths of a second, whatever the kernel's own tick.
const MICROS_PER_TICK = 10_000;

function read(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The name may hold spaces, so count from the field after it, which is the third in proc(5).
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const field = (number) => Number(fields[number - 3]);
    const status = readFileSync(`/proc/${pid}/status`, "utf8");
    const mebibytes = (line) => Number(line.exec(status)?.[1] ?? 0) / 1024;
    // Fields 16 and 17 keep the time of children that have ended.
    const cpuMicros = (field(14) + field(15) + field(16) + field(17)) * MICROS_PER_TICK;
    const [rssMiB, peakMiB] = [/^VmRSS:\s*(\d+)/m, /^VmHWM:\s*(\d+)/m].map(mebibytes);
    return [{ pid, parent: field(4), cpuMicros, rssMiB, peakMiB }];
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return [];
    throw error;
  }
}

/** A process and its descendants, each with its own usage. */
export function treeOf(root) {
  const processes = readdirSync("/proc").map(Number).filter(Number.isInteger).flatMap(read);
  const family = (head) => [head, ...processes.filter(({ parent }) => parent === head.pid).flatMap(family)];
  return processes.filter(({ pid }) => pid === root).flatMap(family);
}

/** The CPU time so far and the resident memory of a process with all its threads and descendants. */
export function usageOf(root) {
  const tree = treeOf(root);
  if (tree.length === 0) throw new Error(`The server (process ${root}) has ended.`);
  const sum = (key) => tree.reduce((total, member) => total + member[key], 0);
  return { cpuMicros: sum("cpuMicros"), rssMiB: sum("rssMiB") };
}
