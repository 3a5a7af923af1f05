/** Text from other processes, made unable to steer the terminal. */
export const plain = (text: string): string => text.replace(/(?!\n)\p{Cc}/gu, "\uFFFD");

export function table(rows: readonly (readonly (string | number)[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, `${cell}`.length);
  }
  const line = (row: (typeof rows)[number]) => row.map((cell, column) => `${cell}`.padEnd(widths[column] ?? 0));
  return rows.map((row) => line(row).join("  ").trimEnd()).join("\n");
}
