import { type Fields, toId, toNumber, toText } from "./wire.ts";

/** The clients that need treating apart. LLBot, and any that we do not know, is `standard` or `v12`. */
export type Dialect = "napcat" | "lagrange" | "go-cqhttp" | "standard" | "v12";

/** The dialect of a client that calls itself `name`, in its `User-Agent` or its version info. */
export function dialectOf(name: unknown): Dialect {
  const lower = toText(name).toLowerCase();
  if (lower.startsWith("napcat")) return "napcat";
  if (lower.startsWith("lagrange.onebot")) return "lagrange";
  return lower.startsWith("go-cqhttp") ? "go-cqhttp" : "standard";
}

/** The low 16 bits of a group message's sequence. A wrong one would merge two messages, so in doubt there is none. */
export function sequenceOf(message: Fields, dialect: Dialect): number | undefined {
  if (dialect === "v12") return undefined;
  const real = toId(message.real_seq);
  if (real) return real & 0xffff;
  const id = toNumber(message.message_id);
  if (dialect === "lagrange") return Number.isInteger(id) ? id >>> 16 : undefined;
  // NapCat and old LLBot fill `message_seq` with the message's id, and `real_id` too.
  const claimed = toId(message.message_seq);
  const isId = dialect === "napcat" || claimed === id || claimed === toId(message.real_id);
  return claimed && !isId ? claimed & 0xffff : undefined;
}
