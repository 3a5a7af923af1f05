/** Tell these apart by `code`, not by class: a plugin may hold another copy of it, and only data crosses processes. */
export class CodedError<Code extends string> extends Error {
  readonly code: Code;

  constructor(code: Code, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The `code` of whatever was thrown, be it ours, Node's or a driver's. */
export function codeOf(error: unknown): string | undefined {
  const { code } = Object(error);
  return code === undefined ? undefined : String(code);
}

/** Whatever was thrown, in words alone: a driver's error may hold its client, and with it a password. */
export function reasonOf(error: unknown): string {
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError && !error.message) return error.errors.map(reasonOf).join(", ");
  const { message } = Object(error);
  return typeof message === "string" ? message : String(error);
}
