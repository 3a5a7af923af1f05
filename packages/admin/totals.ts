import type { PeerId } from "#coordination";
import type { Family, Sample, Snapshot } from "./snapshot.ts";

/** A process that was frozen comes back with its old counts, so those of the latest to fall silent are kept. */
const SILENT_KEPT = 64;

/** Plain data, which a hub stores. */
export interface SavedTotals {
  readonly totals: Snapshot;
  readonly counted: readonly [PeerId, [string, number][]][];
}

const keyOf = (family: string, { metricName = family, labels }: Sample) => metricName + JSON.stringify(labels);

/** The fleet's counters and histograms. Each process adds what it has grown by, so none falls when a process goes. */
export class Totals {
  readonly #families = new Map<string, Omit<Family, "values"> & { values: Map<string, Sample> }>();
  /** What has been added for each run of a process. The one heard longest ago is first. */
  readonly #counted = new Map<PeerId, Map<string, number>>();

  constructor(saved?: SavedTotals) {
    if (!saved) return;
    this.#grow(saved.totals, new Map());
    for (const [id, values] of saved.counted) this.#counted.set(id, new Map(values));
  }

  has(id: PeerId): boolean {
    return this.#counted.has(id);
  }

  add(id: PeerId, snapshot: Snapshot): void {
    const counted = this.#grow(snapshot, this.#counted.get(id) ?? new Map());
    this.#counted.delete(id);
    this.#counted.set(id, counted);
  }

  /** Bounds the memory, given how many processes still report. */
  trim(reporting: number): void {
    for (const id of [...this.#counted.keys()].slice(0, -(reporting + SILENT_KEPT))) this.#counted.delete(id);
  }

  snapshot(): Snapshot {
    return Array.from(this.#families.values(), (family) => ({ ...family, values: [...family.values.values()] }));
  }

  save(): SavedTotals {
    return { totals: this.snapshot(), counted: Array.from(this.#counted, ([id, values]) => [id, [...values]]) };
  }

  #grow(snapshot: Snapshot, before: ReadonlyMap<string, number>): Map<string, number> {
    const counted = new Map<string, number>();
    for (const { name, help, type, values } of snapshot) {
      if (type === "gauge") continue;
      const family = this.#families.get(name) ?? { name, help, type, values: new Map<string, Sample>() };
      this.#families.set(name, family);
      for (const sample of values) {
        const key = keyOf(name, sample);
        const total = family.values.get(key);
        const grown = Math.max(0, sample.value - (before.get(key) ?? 0));
        counted.set(key, sample.value);
        if (total && grown === 0) continue;
        const { labels, metricName } = sample;
        family.values.set(key, { labels, ...(metricName && { metricName }), value: (total?.value ?? 0) + grown });
      }
    }
    return counted;
  }
}
