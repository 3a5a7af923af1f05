import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Point } from "#admin";
import { clock } from "../format.ts";
import { theme } from "../preferences.ts";
import { useStore } from "../store.ts";
import { Card } from "./blocks.tsx";

const HEIGHT = 132;
const LEAST_SPAN_S = 60;
/** Nothing was measured in a longer pause, so no line crosses it. */
const GAP_MS = 4000;

interface Props {
  readonly title: string;
  readonly points: readonly Point[];
  readonly lines: readonly (readonly [field: keyof Point, label: string, colour: string])[];
  format(value: number): string;
}

export function Chart({ title, points, lines, format }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const [hovered, setHovered] = useState<number>();
  const look = useStore(theme);

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const style = getComputedStyle(element);
    const colour = (name: string) => style.getPropertyValue(`--${name}`);
    const axis = { stroke: colour("faint"), font: `11px ${style.fontFamily}`, ticks: { show: false }, gap: 6 };
    const options: uPlot.Options = {
      width: element.clientWidth,
      height: HEIGHT,
      padding: [8, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, sync: { key: "fleet" } },
      scales: {
        x: { range: (_, min, max) => [Math.min(min, max - LEAST_SPAN_S), max] },
        y: { range: (_, __, max) => [0, Math.max(1, max * 1.15)] },
      },
      axes: [
        {
          ...axis,
          size: 24,
          space: 80,
          incrs: [15, 30, 60, 120, 180, 300],
          grid: { show: false },
          values: (_, at) => at.map((s) => clock(s * 1000)),
        },
        {
          ...axis,
          size: (_, labels) => 14 + 7 * Math.max(3, ...(labels ?? []).map(({ length }) => length)),
          space: 34,
          grid: { stroke: colour("line"), width: 1 },
          values: (_, at) => at.map(format),
        },
      ],
      series: [
        {},
        ...lines.map(([, , name]) => ({
          stroke: colour(name),
          fill: `color-mix(in srgb, ${colour(name)} 9%, transparent)`,
          width: 1.5,
          // A value between two gaps has no line to be seen on.
          points: { show: false, size: 4, fill: colour(name), filter: lonePoints },
        })),
      ],
      hooks: { setCursor: [({ cursor, data }) => setHovered(data[0][cursor.idx ?? -1])] },
    };
    const made = new uPlot(options, [[]], element);
    const sizing = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizing.observe(element);
    setPlot(made);
    return () => {
      sizing.disconnect();
      made.destroy();
    };
  }, [look]);

  useLayoutEffect(() => {
    const gapped = points.flatMap((point, index): (Partial<Point> & { time: number })[] =>
      point.time - (points[index - 1]?.time ?? Infinity) > GAP_MS ? [{ time: point.time - 1000 }, point] : [point],
    );
    const values = lines.map(([field]) => gapped.map((point) => point[field] ?? null));
    plot?.setData([gapped.map(({ time }) => time / 1000), ...values]);
  }, [plot, points]);

  const read = points.find(({ time }) => time / 1000 === hovered) ?? points.at(-1);
  const legend = lines.map(([field, label, colour]) => {
    const value = read?.[field];
    return (
      <li key={field} style={{ "--swatch": `var(--${colour})` }}>
        {label} <b>{typeof value === "number" ? format(value) : "–"}</b>
      </li>
    );
  });
  return (
    <Card title={title} aside={<ul class="legend">{legend}</ul>}>
      <div class="chart" ref={frame} role="img" aria-label={title} />
    </Card>
  );
}

function lonePoints({ data }: uPlot, series: number): number[] {
  const has = (index: number) => typeof data[series]?.[index] === "number";
  return Array.from(data[0], (_, index) => index).filter((index) => has(index) && !has(index - 1) && !has(index + 1));
}
