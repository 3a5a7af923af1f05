import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format.ts";
import { useWords } from "../preferences.ts";

const PAGE = 50;

export interface Column<Row> {
  readonly title: string;
  readonly kind?: "number" | "actions" | "wide";
  cell(row: Row): ComponentChildren;
  /** Makes the column sortable, the greatest first. */
  by?(row: Row): number;
}

interface Props<Row> {
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  keyOf(row: Row): string;
}

/** On a phone each row becomes a small card. */
export function Table<Row>({ columns, rows, keyOf }: Props<Row>) {
  const t = useWords();
  const [sorted, setSorted] = useState(-1);
  const [wanted, setPage] = useState(0);
  const by = columns[sorted]?.by;
  const last = Math.max(0, Math.ceil(rows.length / PAGE) - 1);
  const page = Math.min(wanted, last);
  const shown = (by ? rows.toSorted((a, b) => by(b) - by(a)) : rows).slice(page * PAGE, (page + 1) * PAGE);
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, kind, by }, index) => (
              <th key={title} scope="col" class={kind} aria-sort={index === sorted ? "descending" : undefined}>
                {by ? (
                  <button type="button" onClick={() => setSorted(index === sorted ? -1 : index)}>
                    {title}
                  </button>
                ) : (
                  <span>{title}</span>
                )}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} class={kind} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {last > 0 && (
        <footer>
          <span>{t.range(count(page * PAGE + 1), count(page * PAGE + shown.length), count(rows.length))}</span>
          <button type="button" disabled={page === 0} onClick={() => setPage(page - 1)}>
            {t.previous}
          </button>
          <button type="button" disabled={page === last} onClick={() => setPage(page + 1)}>
            {t.next}
          </button>
        </footer>
      )}
    </div>
  );
}
