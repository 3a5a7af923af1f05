import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { NATS, prepareNats } from "#supervisor";
import { findProgram, reaped } from "./programs.ts";

/** A real, throwaway server with JetStream on a free loopback port. Call `destroy` when done with it. */
export async function startNats(...flags) {
  const home = mkdtempSync(join(tmpdir(), "oxherd-nats-"));
  const { port, url, launch } = await prepareNats(findProgram(NATS), { home, flags });
  let run;

  function start() {
    run = reaped(launch());
    return run.ready;
  }

  /** As a crash, unless another `signal` is given. With `wipe`, its store is lost too. */
  async function kill({ wipe = false, signal = "SIGKILL" } = {}) {
    run.child.kill(signal);
    await run.ended;
    if (wipe) rmSync(join(home, "store"), { recursive: true, force: true });
  }

  await start();
  const destroy = () => kill().then(() => rmSync(home, { recursive: true, force: true }));
  return { port, url, start, kill, destroy, pid: () => run.child.pid };
}
