import { median } from "../figures.js";
import { SERVERS } from "./servers.js";

export const COLUMNS = [
  ["Server", "server"],
  ["Copies", "copies", 0],
  ["CPU µs/msg", "cpuMicros", 1],
  ["× floor", "timesFloor", 2],
  ["Best peer ÷ this", "bestPeerTimes", 1],
  ["Msg/s", "perSecond", 0],
  ["p50 ms", "p50Ms", 1],
  ["p99 ms", "p99Ms", 1],
  ["RSS MiB", "rssMiB", 0],
  ["Unanswered", "unanswered", 0],
  ["Doubled", "doubled", 0],
];

const distinct = (runs, key) => [...new Set(runs.map((run) => run[key]))];

/** Figures are medians, but faults are totals: a median would hide one bad run. */
export function combine(runs) {
  const { server, copies } = runs[0];
  const row = { server, copies };
  const all = (key) => runs.map((run) => run[key]);
  for (const key of ["cpuMicros", "perSecond", "p50Ms", "p99Ms", "rssMiB"]) row[key] = median(all(key));
  for (const key of ["unanswered", "doubled"]) row[key] = all(key).reduce((total, count) => total + count);
  return row;
}

/** One row for each server and number of copies. A ratio is left out if what it compares with was not run. */
export function summarise(runs) {
  return distinct(runs, "copies").flatMap((copies) => {
    const alike = runs.filter((run) => run.copies === copies);
    const rows = distinct(alike, "server").map((server) => combine(alike.filter((run) => run.server === server)));
    const floor = rows.find(({ server }) => server === "floor");
    const peerCosts = rows.filter(({ server }) => SERVERS[server].peer).map(({ cpuMicros }) => cpuMicros);
    return rows.map((row) => ({
      ...row,
      ...(floor && { timesFloor: row.cpuMicros / floor.cpuMicros }),
      ...(row.server === "oxherd" && peerCosts.length > 0 && { bestPeerTimes: Math.min(...peerCosts) / row.cpuMicros }),
    }));
  });
}
