import type { Outbound, Outgoing, Sending } from "#outbound";
import type { StateKey, Storage } from "#storage";

/**
 * All of a handler's lasting effects pass through one of these, so that durable input can hold them back and commit
 * them together. For that reason `send` promises only a place in the queue, and awaiting delivery is a separate step.
 */
export interface UnitOfWork {
  read(key: StateKey): Promise<unknown>;
  update(key: StateKey, change: (current: unknown) => unknown): Promise<unknown>;
  send(request: Outgoing): Sending;
}

/** For input that cannot be replayed: each effect happens as it is asked for. */
export function immediateWork(state: Storage["state"], outbound: Outbound): UnitOfWork {
  return {
    read: async (key) => (await state.read(key)).value,
    update: (key, change) => state.update(key, change),
    send: (request) => outbound.send(request),
  };
}
