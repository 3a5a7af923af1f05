import { useEffect, useRef, useState } from "preact/hooks";

export interface Polled<T> {
  /** The last answer, kept through failures. */
  readonly data?: T;
  /** When that came. */
  readonly at?: number;
  /** Why the latest try failed. */
  readonly error?: Error;
  /** Asks again now. */
  refresh(): void;
}

/** Asks again after each answer, while the tab is in view. A new `key` starts afresh. */
export function usePoll<T>(load: (previous: T | undefined) => Promise<T>, everyMs: number, key = ""): Polled<T> {
  const [state, setState] = useState<Omit<Polled<T>, "refresh">>({});
  const latest = useRef({ load, refresh() {} });
  latest.current.load = load;

  useEffect(() => {
    let data: T | undefined;
    let timer: number | undefined;
    let round = 0;
    const poll = async () => {
      clearTimeout(timer);
      const mine = ++round;
      const outcome = await latest.current.load(data).then(
        (answer) => ({ data: answer, at: Date.now(), error: undefined }),
        (error: Error) => ({ error }),
      );
      if (mine !== round) return;
      if ("data" in outcome) data = outcome.data;
      setState((before) => ({ ...before, ...outcome }));
      timer = window.setTimeout(whenSeen, everyMs);
    };
    const whenSeen = () => document.hidden || poll();
    latest.current.refresh = poll;
    setState({});
    void poll();
    document.addEventListener("visibilitychange", whenSeen);
    return () => {
      round++;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", whenSeen);
    };
  }, [everyMs, key]);

  return { ...state, refresh: () => latest.current.refresh() };
}
