import { rowOf } from "../suite.js";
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
  ["p99 × floor", "p99TimesFloor", 2],
  ["RSS MiB", "rssMiB", 0],
  ["Unanswered", "unanswered", 0],
  ["Doubled", "doubled", 0],
];

const distinct = (runs, key) => [...new Set(runs.map((run) => run[key]))];

export const FAULTS = ["unanswered", "doubled"];

/** One row for each server and number of copies. A ratio is left out if what it compares with was not run. */
export function summarise(runs) {
  return distinct(runs, "copies").flatMap((copies) => {
    const alike = runs.filter((run) => run.copies === copies);
    const rows = distinct(alike, "server").map((server) => rowOf({ server, copies }, alike, FAULTS));
    const floor = rows.find(({ server }) => server === "floor");
    const peerCosts = rows.filter(({ server }) => SERVERS[server].peer).map(({ cpuMicros }) => cpuMicros);
    return rows.map((row) => ({
      ...row,
      ...(floor && { timesFloor: row.cpuMicros / floor.cpuMicros, p99TimesFloor: row.p99Ms / floor.p99Ms }),
      ...(row.server === "oxherd" && peerCosts.length > 0 && { bestPeerTimes: Math.min(...peerCosts) / row.cpuMicros }),
    }));
  });
}
