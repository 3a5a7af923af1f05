import { hash } from "node:crypto";
import { type KV, type KvOptions, type NatsConnection, type NatsError, StorageType } from "nats";
import { CoordinationError } from "#coordination";
import type { ClusterSettings } from "./settings.ts";

export const REQUEST_TIMEOUT_MS = 2000;
const WRONG_LAST_SEQUENCE = 10_071;

/** Whether a write was refused because the key had another revision. */
export const isConflict = (error: unknown) => (error as NatsError).api_error?.err_code === WRONG_LAST_SEQUENCE;

/** Any string as a key, or as a token of a subject. JSON keeps lone surrogates apart, which UTF-8 does not. */
export const keyOf = (name: string) => hash("sha256", JSON.stringify(name), "base64url").slice(0, 27);

export const unavailable = (what: string, cause?: unknown) =>
  new CoordinationError("cluster_unavailable", `The fleet's ${what} cannot be reached in NATS. Try again later.`, {
    cause,
  });

export const manageStreams = (nats: NatsConnection) =>
  nats.jetstreamManager({ checkAPI: false, timeout: REQUEST_TIMEOUT_MS });

/** The stream behind a bucket. */
export const bucketStream = ({ fleetName }: ClusterSettings, name: string) => `KV_oxherd_${fleetName}_${name}`;

interface OpenBucket {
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
