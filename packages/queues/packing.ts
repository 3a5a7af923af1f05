import { Packr } from "msgpackr";

const packr = new Packr({ useRecords: false, copyBuffers: true });

/** Plain data, bytes included, as the base64 in which a commit carries it. */
export const pack = (value: unknown): string => packr.pack(value).toString("base64");

export const unpack = (packed: Uint8Array | null): unknown => (packed ? packr.unpack(packed) : undefined);
