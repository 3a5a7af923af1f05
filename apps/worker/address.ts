import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { authority, isWildcard } from "#admin";
import type { Settings } from "#config";

/** Where the door reaches a worker that listens on `port`, as ip:port. */
export async function advertisedAddress({ workerAddress, host }: Settings, port: number): Promise<string> {
  if (workerAddress) return isIP(workerAddress) ? authority(workerAddress, port) : workerAddress;
  if (!isWildcard(host)) return authority((await lookup(host)).address, port);
  const own = Object.values(networkInterfaces())
    .flat()
    .find((network) => network?.family === "IPv4" && !network.internal);
  return authority(own?.address ?? host, port);
}
