import { table } from "../bench/figures.js";
import { SURVIVOR } from "./faults.ts";

/** A command may be on its way for this much longer than the slowest of its neighbours. */
const IN_FLIGHT_MS = 2000;
/** How long after a part is mended the others may take to notice. */
const RECOVERY_MS = 4000;
const UNEXPLAINED = "no fault near";
/** How far a process may grow from early to late. */
const MOST_GROWTH = { live: 1.1, rss: 1.25 };
/** Caches take about four minutes to fill, so in a shorter run "early" is too early. */
export const MINUTES_TO_JUDGE_MEMORY = 10;
const JUDGED = [SURVIVOR, "hub"];

/** Whether docs/guarantees.md lets this fault cost this command its answer. */
function mayLose({ part, kind, account }, stream, chat) {
  if (kind === "rebalance") return chat.accounts.length === 1;
  if (part === "hub") return false;
  if (part === "Postgres") return stream === "stored";
  return !account || chat.accounts.includes(account);
}

/** The commands that were never answered, each with the faults to blame. */
export function unanswered({ streams, stuck }, history) {
  const all = streams.flatMap((stream) => stream.questions().map((question) => ({ ...question, stream: stream.name })));
  const isStuck = ({ chat }) => chat.accounts.includes(stuck);

  function blame({ at, chat, stream }) {
    // On a busy machine a command is on its way for longer, as those around it show.
    const around = all.filter((other) => Math.abs(other.at - at) < IN_FLIGHT_MS && !isStuck(other));
    const dueAt = at + IN_FLIGHT_MS + Math.max(...around.map(({ ms = 0 }) => ms));
    const near = history.filter((fault) => fault.from < dueAt && at < fault.to + RECOVERY_MS);
    const names = near.filter((fault) => mayLose(fault, stream, chat)).map(({ kind, part }) => `${kind} ${part}`);
    return [...new Set(names)].sort().join(" + ") || UNEXPLAINED;
  }

  return all
    .filter(({ ms }) => ms === undefined)
    .map((lost) => ({ ...lost, chat: lost.chat.id, during: isStuck(lost) ? "the stuck account" : blame(lost) }));
}

/** The tables to print, and the promises that were broken. */
export function verdictOn({ streams, lost, telegram, memory, crashes, minutes }) {
  const byFault = new Map();
  for (const { during } of lost) byFault.set(during, (byFault.get(during) ?? 0) + 1);
  const doubled = streams.reduce((sum, { doubled }) => sum + doubled, 0);
  const grown = memory
    .filter(({ name }) => JUDGED.includes(name) && minutes >= MINUTES_TO_JUDGE_MEMORY)
    .filter((of) => !(of.liveLate <= of.liveEarly * MOST_GROWTH.live && of.rssLate <= of.rssEarly * MOST_GROWTH.rss));

  const tables = [
    table(
      [
        ["OneBot commands", "name"],
        ["Heard", "heard", 0],
        ["Answered twice", "doubled", 0],
        ["Unanswered", "lost", 0],
        ["Within 5 s, %", "percentWithin5s", 2],
        ["Slowest, ms", "maxMs", 0],
      ],
      streams,
    ),
    table(
      [
        ["Unanswered during", "during"],
        ["Commands", "count", 0],
      ],
      Array.from(byFault, ([during, count]) => ({ during, count })),
    ),
    table(
      [
        ["Telegram updates", "updates", 0],
        ["Lost", "lost", 0],
        ["Miscounted", "miscounted", 0],
        ["Sends repeated", "repeated", 0],
        ["Calls past a limit", "overLimits", 0],
      ],
      [telegram],
    ),
    table(
      [
        ["Memory, MiB", "name"],
        ["Samples", "samples", 0],
        ["Live, early", "liveEarly", 1],
        ["Live, late", "liveLate", 1],
        ["Resident, early", "rssEarly", 0],
        ["Resident, late", "rssLate", 0],
      ],
      memory,
    ),
  ];
  const broken = [
    doubled > 0 && `${doubled} OneBot commands were answered twice.`,
    byFault.has(UNEXPLAINED) && `${byFault.get(UNEXPLAINED)} OneBot commands went unanswered with no fault near them.`,
    telegram.lost > 0 && `${telegram.lost} Telegram updates were lost.`,
    telegram.miscounted > 0 &&
      `${telegram.miscounted} Telegram answers show a state change that was lost or made twice.`,
    ...grown.map(({ name }) => `The memory of ${name} is not flat.`),
    ...crashes,
  ];
  return { tables, broken: broken.filter(Boolean) };
}
