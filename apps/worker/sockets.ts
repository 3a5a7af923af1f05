import type { AccountId } from "#chat";
import type { SocketReport } from "#onebot";
import { type Cancel, type Clock, every } from "#time";
import type { Pipeline } from "./pipeline.ts";

const REPORT_EVERY_MS = 1000;
/** Most workers have no such socket. One that has lost its last says so a few times, as a report can be lost. */
const EMPTY_REPORTS = 10;

/** The other accounts on an account's socket. */
export function matesOf(account: AccountId, { onebot }: Pipeline): AccountId[] {
  const socket = onebot.sockets().find(({ accounts }) => accounts.includes(account));
  return socket?.accounts.filter((mate) => mate !== account) ?? [];
}

/** Tells of dialled and shared sockets every second, and as soon as an account connects, since it may be moved at once. */
export function reportSockets(
  { accounts, onebot }: Pipeline,
  send: (sockets: SocketReport[]) => void,
  clock: Clock,
): Cancel {
  let cancelSoon: Cancel | undefined;
  let emptyLeft = 0;
  const report = () => {
    cancelSoon?.();
    cancelSoon = undefined;
    const sockets = onebot.sockets();
    if (sockets.length > 0) emptyLeft = EMPTY_REPORTS;
    else if (emptyLeft-- <= 0) return;
    send(sockets);
  };
  const stopTicking = every(clock, REPORT_EVERY_MS, report);
  const stopWatching = accounts.onChange(({ type }) => {
    if (type === "connected") cancelSoon ??= clock.after(0, report);
  });
  return () => {
    for (const stop of [stopTicking, stopWatching, cancelSoon]) stop?.();
  };
}
