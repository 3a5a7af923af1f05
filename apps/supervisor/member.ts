import { type ChildProcess, fork } from "node:child_process";
import type { Socket } from "node:net";
import type { Instruments } from "#telemetry";
import { every } from "#time";
import { Handovers } from "./door/handovers.ts";
import { Placements } from "./door/placements.ts";
import { type Arrival, BEAT_MS, type ToMember, type ToSupervisor } from "./messages.ts";
import { APART, endOf, type Running } from "./running.ts";

/** Silence is counted in the supervisor's own ticks, so a machine that wakes from sleep kills nobody. */
const SILENT_BEATS = 30_000 / BEAT_MS;
const SUSPECT_BEATS = 3;

export interface MemberSpec {
  readonly name: string;
  /** A script that calls `supervised`, and its arguments. */
  readonly entry: readonly [script: string, ...args: string[]];
  readonly env: NodeJS.ProcessEnv;
}

/** One run of the hub or of a worker, as the supervisor sees it. */
export class Member implements Running {
  readonly name: string;
  readonly child: ChildProcess;
  readonly ready: Promise<void>;
  readonly ended: Promise<string>;
  readonly killSignal = "SIGKILL";
  readonly placements: Placements;
  adminPort: number | undefined;

  readonly #handovers: Handovers;
  #serving = false;
  #silence = 0;

  constructor({ name, entry: [script, ...args], env }: MemberSpec, instruments: Instruments) {
    const { clock, log } = instruments;
    this.name = name;
    this.child = fork(script, args, { ...APART, env, stdio: ["ignore", "inherit", "inherit", "ipc"] });
    this.ended = endOf(this.child);
    this.#handovers = new Handovers((message, socket) => this.#send(message, socket), instruments);
    this.placements = new Placements((message) => this.#send(message), clock);

    const stopWatching = every(clock, BEAT_MS, () => {
      if (++this.#silence !== SILENT_BEATS) return;
      log.error(`${name} has been silent for ${(SILENT_BEATS * BEAT_MS) / 1000} s and is killed`);
      this.child.kill("SIGKILL");
    });

    this.ready = new Promise((resolve, reject) => {
      // A plugin may send messages of its own, of any shape.
      this.child.on("message", (message: ToSupervisor | null) => {
        this.#silence = 0;
        if (message?.type === "taken") this.#handovers.acknowledge(message.id);
        else if (message?.type === "placed") this.placements.answer(message.id, message.verdict);
        else if (message?.type === "stopping") this.#serving = false;
        else if (message?.type === "failed") reject(new Error(`${name} cannot start. ${message.why}`));
        else if (message?.type === "ready") {
          this.adminPort = message.adminPort;
          this.#serving = true;
          resolve();
        }
      });
      void this.ended.then((how) => {
        stopWatching();
        this.#serving = false;
        this.#handovers.giveUp();
        reject(new Error(`${name} ${how} before it was ready.`));
      });
    });
  }

  /** Whether it can be expected to answer at once. */
  get live(): boolean {
    return this.#serving && this.#silence <= SUSPECT_BEATS;
  }

  /** False if the socket was never sent, and so can go to another worker. */
  async hand(socket: Socket, arrival: Arrival): Promise<boolean> {
    const outcome = await this.#handovers.hand(socket, arrival);
    if (outcome === "lost") this.#silence = Math.max(this.#silence, SUSPECT_BEATS + 1);
    return outcome !== "returned";
  }

  // A message and not a signal, which on Windows would kill it.
  askToStop(): void {
    this.#serving = false;
    this.#send({ type: "stop" });
  }

  #send(message: ToMember, socket?: Socket): void {
    // It fails only for a process that has ended, which `ended` reports.
    this.child.send(message, socket, { keepOpen: true }, () => {});
  }
}
