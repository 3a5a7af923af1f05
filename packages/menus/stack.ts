import type { Frame } from "./session.ts";

const MAX_DEPTH = 20;

/** The open menus, the main menu first. Nothing is ever taken off the `floor`. */
export class Stack {
  readonly #floor: number;
  #below: Frame[];
  top: Frame;

  /** The floor is two frames high where an application stands in for the main menu. */
  constructor([main, ...above]: readonly [Frame, ...Frame[]], floor: number) {
    this.#floor = floor;
    this.#below = [];
    this.top = main;
    for (const frame of above) this.push(frame);
  }

  get frames(): Frame[] {
    return [...this.#below, this.top];
  }

  /** How many presses of Back lead home. */
  get distance(): number {
    return this.frames.slice(this.#floor - 1).reduce((sum, { trail }) => sum + trail.length + 1, -1);
  }

  /** Going to a step that was passed on the way here is going back to it, so no trail has a step twice. */
  go(step: string): void {
    const { trail, step: from, page } = this.top;
    const path = [...trail, { step: from, page }];
    const passed = path.findIndex((place) => place.step === step);
    this.top = { ...this.top, step, page: path[passed]?.page ?? 0, trail: passed < 0 ? path : path.slice(0, passed) };
  }

  push(frame: Frame): void {
    this.#below.push(this.top);
    this.top = frame;
    // Menus can open each other in a circle for ever. The application's own first menu stays.
    if (this.#below.length >= MAX_DEPTH) this.#below.splice(2, 1);
  }

  replace(frame: Frame): void {
    this.pop();
    this.push(frame);
  }

  /** Leaves the menu. False if it is the floor. */
  pop(): boolean {
    const parent = this.#below.length >= this.#floor ? this.#below.pop() : undefined;
    if (parent) this.top = parent;
    return parent !== undefined;
  }

  /** To the step before, or else out of the menu. False if there is nowhere to go. */
  back(): boolean {
    const last = this.top.trail.at(-1);
    if (!last) return this.pop();
    this.go(last.step);
    return true;
  }

  home(): void {
    while (this.back());
  }
}
