import { Packr } from "msgpackr";
import { StorageError } from "#storage";

const MAX_MIB = 64;
const packr = new Packr({ useRecords: false, copyBuffers: true });

/** Plain data, bytes included, as the base64 in which a commit carries it. */
export function pack(value: unknown): string {
  const bytes = packr.pack(value);
  if (bytes.length <= MAX_MIB * 2 ** 20) return bytes.toString("base64");
  throw new StorageError("storage_too_large", `A queue's row holds ${MAX_MIB} MiB, not ${bytes.length} bytes.`);
}

export function unpack(packed: Uint8Array | null): unknown {
  return packed ? packr.unpack(packed) : undefined;
}
