import pino, { type DestinationStream } from "pino";

/**
 * Standard output, for when it is a file or a pipe. A line that cannot be written, as on a full disk, is lost rather
 * than thrown at whoever logs it. `onResumed` is told once a line gets through again.
 */
export function forgivingOutput(onResumed: (lost: number, cause: Error) => void): DestinationStream {
  let output: DestinationStream | undefined;
  let outage: { lost: number; cause: Error } | undefined;

  // One that has failed would keep every later line in memory. Pino emits its first error twice.
  const open = () =>
    pino.destination({ sync: true }).once("error", (cause) => {
      output = undefined;
      outage = { lost: (outage?.lost ?? 0) + 1, cause };
    });

  return {
    write(line) {
      output ??= open();
      // The first lost line may have been cut short.
      output.write(outage ? `\n${line}` : line);
      if (!outage || !output) return;
      const { lost, cause } = outage;
      outage = undefined;
      onResumed(lost, cause);
    },
  };
}
