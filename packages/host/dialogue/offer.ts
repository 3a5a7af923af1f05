import type { Selected } from "#dispatch";
import type { Hosted } from "../matcher.ts";

/** A message that a menu or a question may want. That cannot be told at once, so the other matchers wait for the verdict. */
export class Offer {
  readonly taken: Promise<boolean>;
  /** Only the first call counts. */
  settle: (taken: boolean) => void = () => {};
  /** Set if the message came while its chat was busy. */
  discard: (() => void) | undefined;

  /** Why the others are skipped, if it is taken. */
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
    this.taken = new Promise((resolve) => {
      this.settle = resolve;
    });
  }

  /** The matchers, of which those that would answer now wait for the verdict. */
  before(selected: readonly Selected<Hosted>[]): Planned[] {
    return selected.map((one) => (one.matcher.part === "active" ? { ...one, unless: this } : one));
  }
}

/** Its message is offered to nobody. A fanout handler runs on other accounts too, where no verdict would reach it. */
export function isMeantForItself({ rule, part }: Hosted): boolean {
  return rule.kind === "command" || (part === "fanout" && rule.kind !== "passive");
}

export interface Planned extends Selected<Hosted> {
  /** This is the menus' own matcher, which gives the verdict. It comes first in its plan. */
  readonly settles?: Offer | undefined;
  /** This passes an answer to a question, and gives the verdict. */
  readonly answers?: Offer | undefined;
  /** This runs only if nobody takes the message. */
  readonly unless?: Offer | undefined;
}
