import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const STOP_MS = 20_000;
// Ctrl+C does not reach another process group, so it is passed on; whoever waits for the child then fails and tidies up.
const ENDINGS = ["SIGINT", "SIGTERM", "SIGHUP", "exit"];

/** A script of this folder, in a process group of its own so that all it starts can be stopped. */
export class Child {
  #process;
  #script;
  #exited;
  #abandon = () => this.#signal("SIGTERM");

  /** `options` are those of `spawn`, such as `cwd` and `env`. */
  constructor(script, args, options) {
    const path = fileURLToPath(new URL(script, import.meta.url));
    this.#script = script;
    const stdio = ["ignore", "pipe", "inherit"];
    this.#process = spawn(process.execPath, [path, ...args], { detached: true, stdio, ...options });
    this.#exited = once(this.#process, "exit");
    this.pid = this.#process.pid;
    for (const ending of ENDINGS) process.on(ending, this.#abandon);
  }

  /** The first line of its output that contains `marker`, parsed. Other lines go to `onOther`. */
  line(marker, timeoutMs, onOther = console.error) {
    return new Promise((resolve, reject) => {
      const fail = (what) => reject(new Error(`${this.#script} ${what} without printing ${marker}.`));
      setTimeout(fail, timeoutMs, `ran for ${timeoutMs / 1000} s`).unref();
      createInterface(this.#process.stdout)
        .on("line", (line) => (line.includes(marker) ? resolve(line) : onOther(line)))
        .on("close", () => fail("ended"));
    }).then(JSON.parse);
  }

  /** Settles as `work` does, or fails if the child ends first. */
  outliving(work) {
    return Promise.race([work, this.#exited.then(() => Promise.reject(new Error(`${this.#script} has ended.`)))]);
  }

  async stop() {
    this.#signal("SIGTERM");
    const force = setTimeout(() => this.#signal("SIGKILL"), STOP_MS);
    await this.#exited;
    clearTimeout(force);
    for (const ending of ENDINGS) process.off(ending, this.#abandon);
  }

  #signal(signal) {
    try {
      process.kill(-this.pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}
