import type { ActionResult, ActionType } from "#chat";

/** Neither promise is an unhandled rejection when nobody listens. */
export interface Submission<T extends ActionType> {
  /** `undefined` if there was room at once. Otherwise it resolves when there is, or rejects as `done` does. */
  readonly queued: Promise<void> | undefined;
  readonly done: Promise<ActionResult<T>>;
}
