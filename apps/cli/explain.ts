import type { Explained } from "#admin";
import type { Explanation, Supposed } from "#host";
import { AdminClient, type AdminOptions, NotRunning } from "./admin-client.ts";
import { chatOption, userOption } from "./chat-option.ts";
import { finish, inline, json, table } from "./terminal.ts";

/** Of the matchers whose rules have nothing to do with the text. */
const MISSES_SHOWN = 20;

interface ExplainOptions extends AdminOptions {
  readonly chat?: string;
  readonly user?: string;
  readonly mention?: boolean;
  readonly offline?: boolean;
  readonly all?: boolean;
  readonly json?: boolean;
}

export async function explain(text: string, options: ExplainOptions): Promise<void> {
  const supposed = { text, chat: chatOption(options.chat), user: userOption(options.user), mention: options.mention };
  const running = options.offline ? undefined : await askFleet(supposed, options);
  const explanation = running ?? (await (await import("./idle-host.ts")).idleHost(options)).explain(supposed);
  const source = running ? `the running fleet (${running.shard})` : "the config, with no fleet's accounts or state";
  finish(options.json ? json(explanation) : `From ${inline(source)}.\n\n${describe(explanation, options)}`);
}

async function askFleet(supposed: Supposed, options: ExplainOptions): Promise<Explained | undefined> {
  try {
    return await (await AdminClient.open(options)).post<Explained>("explain", supposed);
  } catch (error) {
    // Whoever names a fleet does not want another answer.
    if (error instanceof NotRunning && options.url === undefined) return undefined;
    throw error;
  }
}

function describe({ accounts, matchers }: Explanation, { all }: ExplainOptions): string {
  const misses = matchers.filter(({ outcome }) => outcome === "no_match").length;
  const hidden = all ? 0 : Math.max(0, misses - MISSES_SHOWN);
  const rows = matchers
    .slice(0, matchers.length - hidden)
    .map(({ outcome, matcher, priority, why }) => [outcome.replaceAll("_", " "), matcher, priority, why]);
  const speakers = accounts.map(({ account, responder, silence }) => [
    account,
    `${silence?.replace("_", " ") ?? "can speak"}${responder ? ", the responder" : ""}`,
  ]);
  return [
    speakers.length > 0 && table([["ACCOUNT", "IN THIS CHAT"], ...speakers]),
    rows.length > 0 ? table([["OUTCOME", "MATCHER", "PRIORITY", "WHY"], ...rows]) : "No plugin listens to messages.",
    hidden > 0 && `${hidden} more do not match. --all shows them.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
