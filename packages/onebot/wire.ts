import type { Role } from "#chat";

/** An object from a client, of which nothing has been checked. */
export type Fields = Readonly<Record<string, unknown>>;

export type Version = 11 | 12;

export const KIB = 1024;
export const MIB = 1024 * KIB;

type BadFrameReason =
  | "frame_not_utf8"
  | "frame_not_json"
  | "frame_msgpack"
  | "frame_too_deep"
  | "frame_malformed"
  | "memory_low"
  | "text_too_long"
  | "too_many_values"
  | "too_many_segments"
  | "too_many_groups"
  | "too_many_accounts"
  | "unsupported_platform"
  | "unsupported_event"
  | "wrong_self_id";

/** Thrown by decoders. The frame is counted under `reason` and skipped. */
export class BadFrame extends Error {
  readonly reason: BadFrameReason;

  constructor(reason: BadFrameReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

export const malformed = (what: string) => new BadFrame("frame_malformed", what);

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const NO_FIELDS: Fields = Object.freeze({});

export const toFields = (value: unknown): Fields => (isFields(value) ? value : NO_FIELDS);

/** Clients write the same field as a number or as a string. Anything else is NaN. */
export const toNumber = (value: unknown): number =>
  typeof value === "number" ? value : typeof value === "string" && value !== "" ? Number(value) : Number.NaN;

export const toText = (value: unknown): string =>
  typeof value === "string" ? value : typeof value === "number" ? `${value}` : "";

const MAX_KEY_LENGTH = 256;

/** An id or a type's name. These are remembered for long after their event. */
export function toKey(value: unknown): string {
  // V8 would cache `${value}`, and so keep every copy's id through its young collections.
  const key = Number.isInteger(value) ? JSON.stringify(value) : toText(value);
  if (key.length > MAX_KEY_LENGTH) throw malformed(`an id or a type is over ${MAX_KEY_LENGTH} characters`);
  return key;
}

/** A QQ or group number, or 0, which is also how clients say "nobody". */
export function toId(value: unknown): number {
  const id = toNumber(value);
  return id > 0 && Number.isSafeInteger(id) ? id : 0;
}

export const toRole = (value: unknown): Role | undefined =>
  value === "member" || value === "admin" || value === "owner" ? value : undefined;

/** What a sender or member is called in a chat. */
export const nameOf = (person: Fields): string =>
  toText(person.card) || toText(person.nickname) || toText(person.user_displayname) || toText(person.user_name);

// As seconds this is the year 5138; as milliseconds, 1973.
const LEAST_MILLISECONDS = 1e11;

/** False for the local milliseconds that NapCat writes when QQ gave no time. */
export const isSeconds = (time: number): boolean => time > 0 && time < LEAST_MILLISECONDS;

/** An event's time in whole seconds, or 0 if it has none that makes sense. */
export const toSeconds = (time: number): number =>
  isSeconds(time) ? Math.floor(time) : isSeconds(time / 1000) ? Math.floor(time / 1000) : 0;

export const isWebUrl = (value: unknown): value is string => typeof value === "string" && /^https?:\/\//.test(value);
