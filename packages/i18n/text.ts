import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";

/** A file that a person typed. Old Notepad saves GBK and PowerShell's `>` UTF-16, which would be misread in silence. */
export function readText(path: string): string {
  const bytes = readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`${path} is not UTF-8. Save it again in that encoding.`);
  // The decoder drops a byte order mark.
  return new TextDecoder().decode(bytes);
}
