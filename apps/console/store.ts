import { useLayoutEffect, useState } from "preact/hooks";

/** A value that components outside one tree share. */
export class Store<T> extends EventTarget {
  #value: T;

  constructor(value: T) {
    super();
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    this.#value = value;
    this.dispatchEvent(new Event("change"));
  }
}

export function useStore<T>(store: Store<T>): T {
  const [value, setValue] = useState(() => store.value);
  useLayoutEffect(() => {
    const follow = () => setValue(() => store.value);
    follow();
    store.addEventListener("change", follow);
    return () => store.removeEventListener("change", follow);
  }, [store]);
  return value;
}
