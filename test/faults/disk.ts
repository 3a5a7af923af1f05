import { execFileSync } from "node:child_process";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../support/scratch.ts";

const BLOCK = Buffer.alloc(2 ** 20);

/** A small disk in memory. Mounting it needs root on Linux. */
export function smallDisk(mib, cleanUp) {
  const path = scratchFolder(cleanUp);
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${mib}m,mode=755`, "tmpfs", path]);
  const filler = join(path, "filler");
  let topUp;
  cleanUp(() => {
    clearInterval(topUp);
    execFileSync("umount", ["--lazy", path]);
  });

  function takeAll() {
    try {
      for (;;) appendFileSync(filler, BLOCK);
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
  }

  return {
    path,
    /** Takes all the room, and then whatever comes free. */
    fill() {
      takeAll();
      topUp = setInterval(takeAll, 20);
    },
    free() {
      clearInterval(topUp);
      rmSync(filler);
    },
  };
}
