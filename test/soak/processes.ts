import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { median } from "../bench/figures.js";

const MIB = 2 ** 20;
/** Lines that the runtime logs for a bug, and never for a fault around it. */
const BUG =
  /A promise failed with nobody waiting|An error was thrown outside any handler|Handling a OneBot event failed/;

/** Every run of the hub and of the workers: its memory, its log, and whether it ended unasked. */
export class Processes {
  #runs = [];
  #excused = new Set();

  add = (name, run) => this.#runs.push({ name, ...run });

  /** For one that is about to be ended. */
  excuse(run) {
    this.#excused.add(run.child);
    return run;
  }

  crashes() {
    const hasEnded = ({ child }) => (child.exitCode ?? child.signalCode) !== null;
    return [
      ...this.#lasting()
        .filter(hasEnded)
        .map(({ name, lines }) => `${name} ended by itself:\n${lines.slice(-10).join("\n")}`),
      ...this.#runs.flatMap(({ name, lines }) =>
        lines.filter((line) => BUG.test(line)).map((line) => `${name}: ${line}`),
      ),
    ];
  }

  liveMiB(name) {
    return samplesOf(this.#lasting().find((run) => run.name === name)).at(-1)?.live / MIB;
  }

  /** For each process that is still running, the medians of the second and the last quarter of its life, in MiB. */
  memory() {
    return this.#lasting().map((run) => {
      const samples = samplesOf(run);
      const quarter = (n, key) => {
        const part = samples.slice(((n - 1) * samples.length) / 4, (n * samples.length) / 4);
        return median(part.map((sample) => sample[key] / MIB));
      };
      const [liveEarly, liveLate] = [quarter(2, "live"), quarter(4, "live")];
      return {
        name: run.name,
        samples: samples.length,
        liveEarly,
        liveLate,
        rssEarly: quarter(2, "rss"),
        rssLate: quarter(4, "rss"),
      };
    });
  }

  saveLogs(folder) {
    for (const [i, { name, output }] of this.#runs.entries()) writeFileSync(join(folder, `${name}-${i}.log`), output());
  }

  #lasting() {
    return this.#runs.filter(({ child }) => !this.#excused.has(child));
  }
}

const samplesOf = ({ lines }) =>
  lines.filter((line) => line.startsWith('{"memory"')).map((line) => JSON.parse(line).memory);
