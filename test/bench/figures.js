/** The value below which the share `q` of the values lie, interpolated. NaN if there are none. */
export function quantile(values, q) {
  const sorted = Float64Array.from(values).sort();
  const rank = q * (sorted.length - 1);
  const below = sorted[Math.floor(rank)];
  return below + (sorted[Math.ceil(rank)] - below) * (rank % 1);
}

export const median = (values) => quantile(values, 0.5);

/** A Markdown table that also lines up on a terminal. A column is `[heading, key, decimals]`; text has no decimals. */
export function table(columns, rows) {
  const lines = columns.map(([heading, key, decimals]) => {
    const isText = decimals === undefined;
    const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    const write = (value) => (Number.isFinite(value) ? value.toLocaleString("en", digits) : "");
    const cells = rows.map((row) => (isText ? row[key] : write(row[key])));
    const width = Math.max(heading.length, ...cells.map((cell) => cell.length));
    const rule = isText ? "-".repeat(width) : ":".padStart(width, "-");
    return [heading, rule, ...cells].map((cell) => (isText ? cell.padEnd(width) : cell.padStart(width)));
  });
  return lines[0].map((_, line) => `| ${lines.map((column) => column[line]).join(" | ")} |`).join("\n");
}
