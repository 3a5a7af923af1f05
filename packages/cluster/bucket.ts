import { type KV, type KvOptions, type NatsConnection, type NatsError, StorageType } from "nats";
import type { ClusterSettings } from "./settings.ts";

const REQUEST_TIMEOUT_MS = 2000;
const WRONG_LAST_SEQUENCE = 10_071;

/** Whether a write was refused because the key had another revision. */
export const isConflict = (error: unknown) => (error as NatsError).api_error?.err_code === WRONG_LAST_SEQUENCE;

export interface OpenBucket {
  readonly kv: KV;
  /** Differs once the bucket has been lost and made again. */
  readonly generation: string;
}

/** Opens one of a fleet's key-value buckets, making it if it is not there. */
export async function openBucket(
  nats: NatsConnection,
  { fleetName, natsReplicas }: ClusterSettings,
  name: string,
  options: Partial<KvOptions>,
): Promise<OpenBucket> {
  const kv = await nats.jetstream({ timeout: REQUEST_TIMEOUT_MS }).views.kv(`oxherd_${fleetName}_${name}`, {
    // A bucket in memory forgets everything when NATS is killed.
    storage: StorageType.File,
    replicas: natsReplicas,
    // A direct read may be answered by a replica that is behind.
    allow_direct: false,
    ...options,
  });
  return { kv, generation: (await kv.status()).streamInfo.created };
}
