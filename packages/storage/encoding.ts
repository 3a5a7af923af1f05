import { reasonOf } from "#errors";
import { StorageError } from "./errors.ts";

/** Three of these fit in one entry of a Postgres index. */
const NAME_MAX_BYTES = 512;
/** Printable ASCII but for quotes and backslashes, as nearly all names are. */
const UNCHANGED = /^[ !#-[\]-~]*$/;
const MAX_DEPTH = 1000;

/** Postgres text holds no NUL or lone surrogate, so names are stored as they are written inside a JSON string. */
export function encodeName(name: string): string {
  if (typeof name !== "string") {
    throw new StorageError("storage_invalid", `A name in storage must be a string, not ${typeof name}.`);
  }
  if (name.length <= NAME_MAX_BYTES && UNCHANGED.test(name)) return name;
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
    refuseLossy(value, "", 0);
    json = JSON.stringify(value);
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

/** A walk of its own, as a replacer makes `JSON.stringify` several times slower. */
function refuseLossy(value: unknown, key: string | number, depth: number): void {
  const kind = lossyKind(value, typeof key === "number");
  if (kind) throw new TypeError(`JSON cannot hold ${kind}${key === "" ? "" : ` (at "${key}")`}`);
  if (typeof value !== "object" || value === null) return;
  if (depth === MAX_DEPTH) throw new TypeError(`it is circular, or more than ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) for (let i = 0; i < value.length; i++) refuseLossy(value[i], i, depth + 1);
  else for (const name in value) refuseLossy((value as Record<string, unknown>)[name], name, depth + 1);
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
      if (value === null) return undefined;
      if (Array.isArray(value)) return "toJSON" in value ? "an array that has a toJSON" : undefined;
      const prototype = Object.getPrototypeOf(value);
      return prototype === null || prototype === Object.prototype
        ? undefined
        : `an instance of ${prototype.constructor?.name}`;
    }
    default:
      return `a ${typeof value}`;
  }
}
