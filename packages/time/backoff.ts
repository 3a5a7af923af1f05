export interface Backoff {
  /** The wait after a first failure. It doubles with each further one, up to `mostMs`. */
  readonly firstMs: number;
  readonly mostMs: number;
}

/** The wait after so many failures in a row. */
export function backoffMs({ firstMs, mostMs }: Backoff, failures: number): number {
  // Past this the power is infinite, and nought times that is no number.
  return Math.min(firstMs * 2 ** Math.min(failures - 1, 1023), mostMs);
}

/** Between half of `ms` and all of it, so that those who failed together do not try again together. */
export const jittered = (ms: number): number => ms * (0.5 + Math.random() / 2);
