import { ActionError, type ActionErrorCode } from "#chat";
import { type Fields, toNumber, toText, type Version } from "./wire.ts";

const UNSUPPORTED_IN_V12 = new Set([10_002, 10_004, 10_005, 10_007]);
const UNKNOWN_SELF = 10_102;

const LEADS = {
  unsupported: "The client lacks this",
  invalid: "The client could not read the action",
  offline: "The client no longer has the account",
  unknown_outcome: "QQ did not confirm",
  refused: "The client refused",
} satisfies Partial<Record<ActionErrorCode, string>>;

/** A response's `data`, or the `ActionError` that it stands for. `undefined` only if the outcome is not known. */
export function outcomeOf(response: Fields, version: Version): unknown {
  const retcode = toNumber(response.retcode ?? 0);
  if (response.status !== "failed") {
    if (retcode === 0) return response.data ?? null;
    if (retcode === 1) return undefined;
  }
  const said = new Set([response.message, response.msg, response.wording].map(toText).filter(Boolean));
  const words = `${[...said].join(": ").slice(0, 500) || "no reason given"} (retcode ${retcode})`;
  const code = version === 11 ? codeInV11(retcode, words) : codeInV12(retcode);
  // The relay gives an app the response itself.
  return new ActionError(code, `${LEADS[code]}: ${words}`, { cause: { response } });
}

function codeInV11(retcode: number, words: string): keyof typeof LEADS {
  if (retcode === 1404 || retcode === 404) return "unsupported";
  // NapCat says this whether or not QQ took the message.
  return words.includes("Timeout: NTEvent") ? "unknown_outcome" : "refused";
}

function codeInV12(retcode: number): keyof typeof LEADS {
  if (retcode === UNKNOWN_SELF) return "offline";
  if (UNSUPPORTED_IN_V12.has(retcode)) return "unsupported";
  if (retcode >= 10_000 && retcode < 20_000) return "invalid";
  // The client's handler crashed, or its network failed: either may come after QQ took the action.
  const brokeOff = (retcode >= 20_000 && retcode < 30_000) || (retcode >= 33_000 && retcode < 34_000);
  return brokeOff ? "unknown_outcome" : "refused";
}
