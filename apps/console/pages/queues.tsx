import type { QueueSelection, QueuesView } from "#admin";
import { ask } from "../api.ts";
import { count, moment } from "../format.ts";
import { Badge, Card, Empty, Live } from "../parts/blocks.tsx";
import { question, showError, toast } from "../parts/dialogs.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { usePoll } from "../poll.ts";
import { useWords } from "../preferences.ts";

export function Queues() {
  const t = useWords();
  const view = usePoll(() => ask<QueuesView>("queues"), 3000);

  const change = (action: "retry" | "purge", selection: QueueSelection) =>
    ask<{ rows: number }>(`queues/${action}`, selection)
      .then(({ rows }) => toast.set({ text: t.changed[action](rows), tone: "good" }), showError)
      .then(view.refresh);
  const buttons = (selection: QueueSelection, queue: string, letters: number) => {
    const onYes = () => change("purge", selection);
    const purge = () => question.set({ words: t.askPurge(letters, queue), action: t.purge, dangerous: true, onYes });
    return (
      <>
        <button type="button" onClick={() => change("retry", selection)}>
          {t.retry}
        </button>
        <button type="button" onClick={purge}>
          {t.purge}
        </button>
      </>
    );
  };

  const queueColumns: Column<QueuesView["queues"][number]>[] = [
    { title: t.queue, cell: ({ queue }) => <code>{queue}</code> },
    {
      title: t.consumer,
      cell: ({ served, pending }) => (
        <Badge tone={served ? "good" : pending > 0 ? "warn" : "plain"}>{served ? t.served : t.unserved}</Badge>
      ),
    },
    { title: t.pending, kind: "number", cell: ({ pending }) => count(pending), by: ({ pending }) => pending },
    { title: t.delayed, kind: "number", cell: ({ delayed }) => count(delayed), by: ({ delayed }) => delayed },
    {
      title: t.deadLetters,
      kind: "number",
      cell: ({ dead }) => (dead > 0 ? <Badge tone="bad">{count(dead)}</Badge> : 0),
      by: ({ dead }) => dead,
    },
    { title: t.actions, kind: "actions", cell: ({ queue, dead }) => dead > 0 && buttons({ queue }, queue, dead) },
  ];
  const letterColumns: Column<QueuesView["dead"][number]>[] = [
    { title: t.queue, cell: ({ queue }) => <code>{queue}</code> },
    { title: t.error, kind: "wide", cell: ({ error }) => <span class="error-text">{error}</span> },
    { title: t.tries, kind: "number", cell: ({ attempts }) => attempts },
    { title: t.diedAt, cell: ({ at }) => <time>{moment(at)}</time> },
    { title: t.actions, kind: "actions", cell: ({ id, queue }) => buttons({ id }, queue, 1) },
  ];

  return (
    <Live of={view}>
      {({ queues, dead }) => (
        <>
          <div class="card">
            {queues.length > 0 ? (
              <Table columns={queueColumns} rows={queues} keyOf={({ queue }) => queue} />
            ) : (
              <Empty icon="queues" words={t.noQueues} />
            )}
          </div>
          <Card title={t.deadLetters} aside={dead.length > 0 && <small>{t.latest(dead.length)}</small>}>
            {dead.length > 0 ? (
              <Table columns={letterColumns} rows={dead} keyOf={({ id }) => id} />
            ) : (
              <p class="empty">{t.noDeadLetters}</p>
            )}
          </Card>
        </>
      )}
    </Live>
  );
}
