// How long a fleet that dials all at once waits for its handshakes.
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../figures.js";
import { Herd } from "./herd.js";
import { serveWorkload, tidily } from "./projects.js";

const HANDSHAKE_LIMIT_MS = 2000;
/** Clients wait at least this long before they dial again. */
const AWAY_MS = 1000;
const CONNECTED_MS = 2000;

async function dialsOf(setup, { runs, ...shape }, onEnd) {
  const { project } = await serveWorkload(setup, onEnd);
  const herd = new Herd(project, shape, onEnd);
  const rounds = [await herd.dial()];
  while (rounds.length <= runs) {
    await sleep(CONNECTED_MS);
    herd.hangUp();
    await sleep(AWAY_MS);
    rounds.push(await herd.dial());
  }
  const row = (dial, times) => ({
    setup,
    dial,
    medianMs: median(times.filter(Number.isFinite)),
    slowestMs: Math.max(...times.filter(Number.isFinite)),
    late: times.filter((ms) => ms > HANDSHAKE_LIMIT_MS).length,
  });
  return [row("first", rounds[0]), row("again", rounds.slice(1).flat())];
}

export const redial = {
  async measure(options) {
    const rows = [];
    for (const setup of options.setups) rows.push(...(await tidily((onEnd) => dialsOf(setup, options, onEnd))));
    return rows;
  },
  setups: ["floor", "postgres", "cluster-2"],
  columns: [
    ["Set-up", "setup"],
    ["Dial", "dial"],
    ["Median ms", "medianMs", 0],
    ["Slowest ms", "slowestMs", 0],
    ["Refused or over 2 s", "late", 0],
  ],
};
