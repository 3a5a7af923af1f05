import { fileURLToPath } from "node:url";

export interface Frame {
  readonly file: string;
  readonly line: number;
}

const FRAME = /^\s+at (?:async )?(?:.*? \()?((?:file:|\/|[A-Za-z]:).*):(\d+):\d+\)?$/gm;

/** The frames of a stack that are in files, the innermost first. */
export function framesOf(stack: string): Frame[] {
  return Array.from(stack.matchAll(FRAME), ([, file = "", line]) => ({
    file: file.startsWith("file:") ? fileURLToPath(file) : file,
    line: Number(line),
  }));
}
