import type { Accounts } from "#accounts";
import type { SandboxDoor } from "#admin";
import { isPretend } from "#chat";
import type { Coordination } from "#coordination";
import { sandboxCalls } from "#worker";

const TIMEOUT = { timeoutMs: 5000 };

/** The sandbox stays on one worker for as long as that lives, whichever hub is asked. */
export function remoteSandbox({ peers, calls }: Coordination, accounts: Accounts): SandboxDoor {
  const { carryOut, media } = sandboxCalls(calls);
  const worker = () => {
    const live = peers.workers().toSorted();
    const homes = accounts.knownWithPretend().flatMap((id) => (isPretend(id) ? accounts.homeOf(id) : []));
    return live.find((id) => homes.includes(id)) ?? live.find((id) => !peers.isDraining(id)) ?? live[0];
  };
  return {
    async carryOut(order) {
      const to = worker();
      if (!to) return { refused: "No worker is ready, so there are no plugins to talk to." };
      return carryOut.call(to, order, TIMEOUT).catch(({ message }) => ({ refused: message }));
    },
    async media(place) {
      const to = worker();
      return to ? media.call(to, place, TIMEOUT).catch(() => undefined) : undefined;
    },
  };
}
