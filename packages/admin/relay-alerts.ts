import { readBy, type Snapshot, samples } from "./snapshot.ts";
import type { Alert } from "./status.ts";

const TROUBLES = { down: "is down or refuses accounts, and the log says why", slow: "has stopped reading" };

/** The apps that some worker cannot relay to. */
export function* relayAlerts(workers: readonly Snapshot[]): Generator<Alert> {
  for (const [state, trouble] of Object.entries(TROUBLES)) {
    const connections = workers.flatMap((metrics) => samples(metrics, `relay_connections_${state}`));
    for (const [upstream, count] of readBy(connections, "upstream")) {
      const message = `The app ${upstream} ${trouble} (${count} of its connections). Events wait for it for a while.`;
      if (count > 0) yield { code: `relay_${state}`, subject: upstream, message };
    }
  }
}
