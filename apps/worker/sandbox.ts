import type { SandboxDoor } from "#admin";
import type { Calls } from "#coordination";
import { reasonOf } from "#errors";
import type { Host } from "#host";
import { type SandboxPorts, Scene } from "#sandbox";
import type { Instruments } from "#telemetry";

/** The console's sandbox in this process. Nothing of it exists until someone looks. */
export function openSandbox(ports: SandboxPorts & { host: Host }, instruments: Instruments): SandboxDoor {
  let scene: Scene | undefined;
  return {
    async carryOut(order) {
      scene ??= new Scene(ports, instruments);
      try {
        const preferred = "language" in order && order.language ? [order.language] : undefined;
        return { ...scene.carryOut(order), commands: ports.host.help(preferred) };
      } catch (error) {
        return { refused: reasonOf(error) };
      }
    },
    media: async ({ line, segment }) => scene?.media(line, segment),
  };
}

type Request<K extends keyof SandboxDoor> = Parameters<SandboxDoor[K]>[0];
type Result<K extends keyof SandboxDoor> = Awaited<ReturnType<SandboxDoor[K]>>;

/** How a hub reaches a worker's sandbox. */
export const sandboxCalls = (calls: Calls) => ({
  carryOut: calls.procedure<Request<"carryOut">, Result<"carryOut">>("sandbox.order"),
  media: calls.procedure<Request<"media">, Result<"media">>("sandbox.media"),
});

export function serveSandbox(calls: Calls, sandbox: SandboxDoor): void {
  const { carryOut, media } = sandboxCalls(calls);
  carryOut.serve(sandbox.carryOut);
  media.serve(sandbox.media);
}
