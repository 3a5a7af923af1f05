import { inertJson, plain } from "#telemetry";

export { plain };

/** Others' text, which must also not pass for a line of ours. */
export const inline = (text: string): string => plain(text).replaceAll("\n", "↵");

export const json = (value: unknown): string => inertJson(JSON.stringify(value));

export function table(rows: readonly (readonly (string | number)[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, `${cell}`.length);
  }
  const line = (row: (typeof rows)[number]) => row.map((cell, column) => inline(`${cell}`).padEnd(widths[column] ?? 0));
  return rows.map((row) => line(row).join("  ").trimEnd()).join("\n");
}

/** Prints and exits, as plugins that were loaded may have left timers or sockets open. */
export function finish(output: string, exitCode = 0): void {
  process.stdout.write(`${output}\n`, () => process.exit(exitCode));
}
