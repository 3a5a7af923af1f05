import type { Lane, Outcome, Slot, Task } from "#lanes";
import { Heap, type Ranked } from "./heap.ts";
import type { Demand, Memory, Policy } from "./policies.ts";

/** The lanes, which alone hold slots, widths and the chats' turns. */
export interface Slots {
  submit(task: Task): void;
}

export interface Waiter extends Ranked {
  readonly chat: string;
  readonly demand: Demand;
  readonly timeoutMs: number;
  start(slot: Slot): unknown;
  end(outcome: Outcome): void;
}

/** One chat's ready skills. */
class Line implements Ranked, Memory {
  readonly chat: string;
  readonly waiters = new Heap<Waiter>();
  servedAt: Memory["servedAt"];
  rounds: Memory["rounds"];
  rank = 0;
  order = 0;
  place = -1;

  constructor(chat: string) {
    this.chat = chat;
  }
}

/** A chat's place in the lane. Which skill it runs is decided only when it gets its slot. */
class Ticket implements Task {
  readonly lane: Lane;
  readonly chat: string;
  readonly person = undefined;
  readonly optional = false;
  /** The lane reads it once `run` has returned. */
  timeoutMs: number | undefined;
  readonly #queue: ReadyQueue;
  #line: Line | undefined;
  #waiter: Waiter | undefined;

  constructor(lane: Lane, line: Line, queue: ReadyQueue) {
    this.lane = lane;
    this.chat = line.chat;
    this.#line = line;
    this.#queue = queue;
  }

  run(slot: Slot): unknown {
    this.#redeem(true);
    return this.#waiter?.start(slot);
  }

  end(outcome: Outcome): void {
    // If the lane dropped it unstarted, its own chat bears the loss.
    this.#redeem(false);
    this.#waiter?.end(outcome);
  }

  #redeem(mayLend: boolean): void {
    const line = this.#line;
    if (!line) return;
    this.#line = undefined;
    this.#waiter = this.#queue.take(line, mayLend);
    this.timeoutMs = this.#waiter?.timeoutMs;
  }
}

/**
 * Orders the skills that are ready for one lane. A chat has one ticket in the lane however many skills it has waiting,
 * so they cannot crowd out handlers or other chats. The policy says whether its turn goes to its own first skill or
 * to the most pressing of any chat.
 */
export class ReadyQueue {
  readonly #lane: Lane;
  readonly #slots: Slots;
  readonly #policy: Policy;
  /** The chats that have a ticket, or are about to get one. */
  readonly #lines = new Map<string, Line>();
  readonly #pressing = new Heap<Line>();
  readonly #newcomers: Line[] = [];
  #arrivals = 0;

  constructor(lane: Lane, slots: Slots, policy: Policy) {
    this.#lane = lane;
    this.#slots = slots;
    this.#policy = policy;
  }

  add(waiter: Waiter): void {
    const known = this.#lines.get(waiter.chat);
    const line = known ?? new Line(waiter.chat);
    waiter.rank = this.#policy.rankSkill(waiter.demand, line);
    waiter.order = this.#arrivals++;
    line.waiters.put(waiter);
    this.#rank(line);
    if (known) return;
    this.#lines.set(line.chat, line);
    this.#newcomers.push(line);
  }

  /** Must follow `add`. It is a step of its own so that, of skills that are ready together, the best starts first. */
  enter(): void {
    for (let line = this.#newcomers.pop(); line; line = this.#newcomers.pop()) {
      this.#slots.submit(new Ticket(this.#lane, line, this));
    }
  }

  remove(waiter: Waiter): void {
    const line = this.#lines.get(waiter.chat) as Line;
    line.waiters.remove(waiter);
    this.#rank(line);
  }

  /** Spends the ticket of `own`, and gets it another if it still has skills waiting. */
  take(own: Line, mayLend: boolean): Waiter | undefined {
    const { first } = own.waiters;
    const keeps = !mayLend || (first && this.#policy.keepsTurn(first));
    const line = keeps ? own : (this.#pressing.first ?? own);
    const waiter = line.waiters.first;
    if (waiter) {
      this.#policy.served(waiter, line);
      this.remove(waiter);
    }
    if (own.waiters.first) this.#slots.submit(new Ticket(this.#lane, own, this));
    else this.#lines.delete(own.chat);
    return waiter;
  }

  #rank(line: Line): void {
    const { first } = line.waiters;
    if (!first) {
      this.#pressing.remove(line);
      return;
    }
    line.rank = this.#policy.rankChat(first, line);
    line.order = first.order;
    this.#pressing.put(line);
  }
}
