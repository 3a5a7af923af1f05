import type { Selected } from "#dispatch";
import type { Hosted } from "./matcher.ts";

/** A message that a menu may want. Only the stored session can tell, so the other matchers wait for its verdict. */
export class Offer {
  readonly taken: Promise<boolean>;
  /** Only the first call counts. */
  settle: (taken: boolean) => void = () => {};
  /** Set if the message came while its chat was busy. */
  discard: (() => void) | undefined;

  constructor() {
    this.taken = new Promise((resolve) => {
      this.settle = resolve;
    });
  }
}

export interface Planned extends Selected<Hosted> {
  /** This is the menus' own matcher, which gives the verdict. It comes first in its plan. */
  readonly settles?: Offer | undefined;
  /** This runs only if no menu takes the message. */
  readonly unless?: Offer | undefined;
}
