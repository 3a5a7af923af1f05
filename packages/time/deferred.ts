const ignore = () => {};

/** Lets a promise reject with nobody listening. */
export function mayGoUnheard<T>(promise: Promise<T>): Promise<T> {
  promise.catch(ignore);
  return promise;
}

/** A promise that is settled from outside, and may go unheard. */
export class Deferred<T> {
  resolve: (value: T) => void = ignore;
  #reject: (error: unknown) => void = ignore;
  readonly promise = new Promise<T>((resolve, reject) => {
    this.resolve = resolve;
    this.#reject = reject;
  });

  reject(error: unknown): void {
    mayGoUnheard(this.promise);
    this.#reject(error);
  }
}
