import type { AccountId } from "#chat";
import type { Lane, LaneName, Slot } from "#lanes";
import type { RunSkill } from "#skills";
import { PluginActor } from "./actor.ts";
import type { Handler, TaskContext } from "./context-api.ts";
import type { Owner } from "./services.ts";
import type { StateOwner } from "./state.ts";
import type { Thread, ThreadCode } from "./tasks/threads.ts";

export class LaneContext extends PluginActor implements TaskContext {
  protected slot: Slot;
  readonly #lane: Lane;

  constructor(owner: Owner, slot: Slot, lane: Lane) {
    super(owner);
    this.slot = slot;
    this.#lane = lane;
  }

  get signal(): AbortSignal {
    return this.slot.signal;
  }

  async calm(): Promise<void> {
    const { overload } = this.owner.services;
    if (overload.active) await this.aside(overload.calm(this.signal));
  }

  get run(): RunSkill {
    // Code that belongs to no chat takes its plugin's turns, as it does in the lanes.
    const caller = { chat: this.defaults().chat, line: this.owner.name, pretend: this.pretend, signal: this.signal };
    return (skill, input, options) => this.aside(this.owner.skills.run(skill, input, options, caller));
  }

  offload<Code extends ThreadCode>(
    thread: Thread<Code>,
    ...args: Parameters<Code>
  ): Promise<Awaited<ReturnType<Code>>> {
    if (typeof thread !== "object" || !thread?.call)
      throw new TypeError("The first argument must be what plugin.thread() returned.");
    return this.aside(thread.call(args, this.signal));
  }

  prefetch(work: Handler<TaskContext>, options?: { lane?: LaneName }): void {
    this.owner.prefetch(work, options?.lane);
  }

  protected override cancellation(): AbortSignal {
    return this.signal;
  }

  protected override aside<T>(waiting: Promise<T>): Promise<T> {
    return this.slot.pause(waiting);
  }

  // The storage lane's width is what limits database work. In other lanes a slow database must not take up slots.
  protected override stored<T>(waiting: Promise<T>): Promise<T> {
    // Nor do durable handlers' reads, which share one query however many there are.
    return this.#lane === "storage" && !this.owner.work.flush ? waiting : this.slot.pause(waiting);
  }
}

export class AccountContext extends LaneContext {
  readonly account: AccountId;

  constructor(owner: Owner, slot: Slot, lane: Lane, account: AccountId) {
    super(owner, slot, lane);
    this.account = account;
  }

  protected override defaults(): StateOwner {
    return { account: this.account };
  }
}
