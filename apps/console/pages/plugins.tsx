import type { PluginFigures } from "#admin";
import { ask } from "../api.ts";
import { count, duration } from "../format.ts";
import { Badge, Bar, Empty, Live, type Tone } from "../parts/blocks.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { Toggles } from "../parts/toggles.tsx";
import { usePoll } from "../poll.ts";
import { useWords } from "../preferences.ts";

const meanMs = ({ elapsed_ms, runs }: PluginFigures) => (runs > 0 ? elapsed_ms / runs : 0);

export function Plugins() {
  const t = useWords();
  const plugins = usePoll(() => ask<PluginFigures[]>("plugins"), 2000);

  const figure = (title: string, by: (row: PluginFigures) => number, format = count, tone?: Tone) => {
    const cell = (row: PluginFigures) =>
      by(row) === 0 ? <small>–</small> : tone ? <Badge tone={tone}>{format(by(row))}</Badge> : format(by(row));
    return { title, kind: "number", by, cell } as const;
  };

  const list = (rows: PluginFigures[]) => {
    if (rows.length === 0) return <Empty icon="plugins" words={t.noPlugins} />;
    const allBusyMs = rows.reduce((sum, { busy_ms }) => sum + busy_ms, 0);
    const columns: Column<PluginFigures>[] = [
      { title: t.plugin, cell: ({ plugin }) => <strong>{plugin}</strong> },
      {
        title: t.busyTime,
        kind: "wide",
        by: ({ busy_ms }) => busy_ms,
        cell: ({ busy_ms }) => (
          <span class="share">
            <Bar share={busy_ms / allBusyMs} /> {duration(busy_ms)}
          </span>
        ),
      },
      figure(t.runs, ({ runs }) => runs),
      figure(t.meanTime, meanMs, duration),
      figure(t.stalls, ({ blocked_ms }) => blocked_ms, duration, "warn"),
      figure(t.errors, ({ errors }) => errors, count, "bad"),
      figure(t.shed, ({ drops }) => drops, count, "warn"),
    ];
    return (
      <>
        <Table columns={columns} rows={rows} keyOf={({ plugin }) => plugin} />
        <small>{t.pluginsNote}</small>
      </>
    );
  };
  return (
    <>
      <div class="card">
        <Live of={plugins}>{list}</Live>
      </div>
      <Toggles plugins={plugins.data?.map(({ plugin }) => plugin) ?? []} />
    </>
  );
}
