import { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { Fleet } from "#admin";
import { type Clock, every } from "#time";
import { BEAT_MS, type ToMember, type ToSupervisor } from "./messages.ts";

interface Service extends Pick<Fleet, "place"> {
  readonly adminPort?: number;
  upgrade?(request: IncomingMessage, socket: Socket, head: Buffer): void;
  stop(): Promise<void>;
}

const tell = (message: ToSupervisor) => new Promise((sent) => process.send?.(message, sent));

/** This process's end of the line to its supervisor. */
export function supervised(clock: Clock) {
  let service: Service | undefined;
  every(clock, BEAT_MS, () => tell({ type: "beat" }));
  process.on("disconnect", () => process.exit(1));
  process.on("message", (message: ToMember, handle) => {
    if (message.type === "stop") process.emit("SIGTERM", "SIGTERM");
    else if (message.type === "place") void place(message);
    else if (handle) take(message, handle as Socket);
  });

  async function place({ id, account }: Extract<ToMember, { type: "place" }>): Promise<void> {
    const placement = await service?.place?.(account);
    if (placement)
      void tell({ type: "placed", id, verdict: "shard" in placement ? { shard: placement.shard } : "full" });
  }

  function take({ id, expiresAt, arrival }: Extract<ToMember, { type: "socket" }>, socket: Socket): void {
    socket.on("error", () => socket.destroy());
    // As the newest connection, a socket found after a freeze would push out the one that its account has made since.
    if (clock.wall() > expiresAt) return void socket.destroy();
    void tell({ type: "taken", id });
    const { rest, ...head } = arrival;
    service?.upgrade?.(Object.assign(new IncomingMessage(socket), head), socket, Buffer.from(rest, "base64"));
  }

  return {
    /** Says that the service is ready, and gives it the sockets that the door hands over. */
    serve(started: Service): Pick<Service, "stop"> {
      service = started;
      void tell({ type: "ready", adminPort: started.adminPort });
      return {
        stop() {
          void tell({ type: "stopping" });
          return started.stop();
        },
      };
    },
    async fail(why: string): Promise<never> {
      await tell({ type: "failed", why });
      process.exit(1);
    },
  };
}
