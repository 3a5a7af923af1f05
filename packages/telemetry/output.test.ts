import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { forgivingOutput } from "./output.ts";

test("each line that cannot be written is counted once", () => {
  const full = Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  const writeSync = vi.spyOn(fs, "writeSync").mockImplementation((_, line) => {
    if (line.includes("lost")) throw full;
    return line.length;
  });
  onTestFinished(() => writeSync.mockRestore());
  const outages = [];
  const output = forgivingOutput((lost, cause) => outages.push([lost, cause]));
  for (const line of ["kept", "lost", "lost", "lost", "kept", "kept"]) output.write(`${line}\n`);
  expect(outages).toEqual([[3, full]]);
});
