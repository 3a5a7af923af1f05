import type { AccountId } from "#chat";
import { type Cancel, redial } from "#time";
import { AppSocket } from "./app-socket.ts";
import { Backlog, type Waiting } from "./backlog.ts";
import type { Context, Replica } from "./context.ts";

const BACKOFF = { firstMs: 250, mostMs: 5000 };

/** One account's way to one replica, across its sockets. */
export class Connection {
  readonly replica: Replica;
  readonly backlog: Backlog;
  readonly #account: AccountId;
  readonly #context: Context;
  #socket: AppSocket | undefined;
  #stopDialling: Cancel | undefined;
  #failed = false;

  constructor(account: AccountId, replica: Replica, context: Context) {
    this.replica = replica;
    this.backlog = new Backlog(context.settings, context);
    this.#account = account;
    this.#context = context;
  }

  /** It is `idle` while its account is offline, and during a first dial. */
  get state(): "idle" | "up" | "slow" | "down" {
    if (!this.#stopDialling) return "idle";
    if (this.#socket?.isSlow) return "slow";
    if (this.#socket?.accepted) return "up";
    return this.#failed ? "down" : "idle";
  }

  open(): void {
    this.#stopDialling ??= redial(this.#context.clock, BACKOFF, (signal) => this.#connect(signal));
  }

  /** Resolves when the app has been told. The backlog stays. */
  async hangUp(): Promise<void> {
    this.#stopDialling?.();
    this.#stopDialling = undefined;
    this.#failed = false;
    await this.#socket?.closed;
  }

  send(event: Waiting): void {
    if (this.backlog.size === 0 && this.#socket?.hasRoom) this.#socket.send(event.frame);
    else this.backlog.push(event);
  }

  sweep(): void {
    this.#socket?.sweep();
    this.backlog.expire();
  }

  async #connect(signal: AbortSignal): Promise<void> {
    // NoneBot refuses an account's second socket, and Koishi takes the end of the first for the end of both.
    await this.#socket?.closed;
    if (signal.aborted) return;
    const socket = new AppSocket(this.#account, this.replica, this.#context, () => this.#flush(socket));
    this.#socket = socket;
    const close = () => socket.close();
    signal.addEventListener("abort", close);
    const ending = await socket.closed;
    signal.removeEventListener("abort", close);
    this.#socket = undefined;
    if (signal.aborted) return;
    this.#failed = true;
    this.replica.warn(this.#account, ending);
  }

  #flush(socket: AppSocket): void {
    while (socket.hasRoom) {
      const frame = this.backlog.take();
      if (frame === undefined) return;
      socket.send(frame);
    }
  }
}
