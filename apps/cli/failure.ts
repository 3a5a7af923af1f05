const OUR_CODE = new URL("../..", import.meta.url).href;

/** An error and its causes for a person to read. Of the stack, only a line in their own files is of use to them. */
export function describeFailure(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.cause !== undefined) return `${error.message}\n${describeFailure(error.cause).replace(/^/gm, "  ")}`;
  const frames = error.stack?.split("\n").filter((line) => /^\s+at .*:\d+:\d+/.test(line));
  const theirs = frames?.find((frame) => !frame.includes(OUR_CODE) && !/node_modules|node:/.test(frame));
  return theirs ? `${error.message}\n${theirs.trim()}` : error.message;
}
