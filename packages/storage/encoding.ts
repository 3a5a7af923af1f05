import { reasonOf } from "#errors";
import { StorageError } from "./errors.ts";

/** Three of these fit in one entry of a Postgres index. */
const NAME_MAX_BYTES = 512;

/** Postgres text holds no NUL or lone surrogate, so names are stored as they are written inside a JSON string. */
export function encodeName(name: string): string {
  if (typeof name !== "string") {
    throw new StorageError("storage_invalid", `A name in storage must be a string, not ${typeof name}.`);
  }
  const encoded = JSON.stringify(name).slice(1, -1);
  checkSize(Buffer.byteLength(encoded), NAME_MAX_BYTES, "A name in storage", "Use a shorter one, or a hash.");
  return encoded;
}

export function decodeName(encoded: string): string {
  return JSON.parse(`"${encoded}"`);
}

/** JSON that reads back as `value`. `subject` begins the error's sentence. */
export function encodeValue(value: unknown, maxBytes: number, subject: string): string | undefined {
  if (value instanceof Promise) {
    // Nobody else will see this promise, and its rejection would end the process.
    value.catch(() => {});
    throw new StorageError(
      "storage_invalid",
      `${subject} was given a promise. An update must be synchronous: await what it needs before calling it.`,
    );
  }
  if (value === undefined) return undefined;
  let json: string;
  try {
    json = JSON.stringify(value, refuseLossy);
  } catch (error) {
    throw new StorageError(
      "storage_invalid",
      `${subject} cannot be stored: ${reasonOf(error)}. ` +
        "Use plain objects, arrays, strings, finite numbers, booleans and null.",
    );
  }
  checkSize(Buffer.byteLength(json), maxBytes, subject, "Use a file or a table, or raise OXHERD_STATE_MAX_BYTES.");
  return json;
}

export function decodeValue(json: string | undefined): unknown {
  return json === undefined ? undefined : JSON.parse(json);
}

export function checkSize(bytes: number, maxBytes: number, subject: string, advice: string): void {
  if (bytes <= maxBytes) return;
  throw new StorageError("storage_too_large", `${subject} is ${bytes} bytes, and the limit is ${maxBytes}. ${advice}`);
}

function refuseLossy(this: Record<string, unknown>, key: string): unknown {
  // The replacer's own argument has already been through `toJSON`.
  const value = this[key];
  const kind = lossyKind(value, Array.isArray(this));
  if (kind) throw new TypeError(`JSON cannot hold ${kind}${key && ` (at "${key}")`}`);
  return value;
}

function lossyKind(value: unknown, inArray: boolean): string | undefined {
  switch (typeof value) {
    case "string":
    case "boolean":
      return undefined;
    case "number":
      return Number.isFinite(value) ? undefined : String(value);
    case "undefined":
      // A property that is left out still reads as undefined; an element would become null.
      return inArray ? "undefined in an array" : undefined;
    case "object": {
      if (value === null || Array.isArray(value)) return undefined;
      const prototype = Object.getPrototypeOf(value);
      return prototype === null || prototype === Object.prototype
        ? undefined
        : `an instance of ${prototype.constructor?.name}`;
    }
    default:
      return `a ${typeof value}`;
  }
}
