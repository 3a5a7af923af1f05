import type { BotCommand } from "@grammyjs/types";
import { shorten } from "./split.ts";

const MAX_COMMANDS = 100;
const MAX_DESCRIPTION = 256;

/** What the host's help says of a rule. */
export interface Help {
  readonly usage: string;
  readonly description: string | undefined;
  readonly names: readonly string[];
}

/** Each command under the first of its names that Telegram allows. One bad entry would fail the whole list. */
export function commandMenu(entries: readonly Help[]): BotCommand[] {
  const menu = new Map<string, BotCommand>();
  for (const { names, description, usage } of entries) {
    const command = names.map((name) => name.toLowerCase()).find((name) => /^[a-z0-9_]{1,32}$/.test(name));
    if (!command || menu.has(command)) continue;
    menu.set(command, { command, description: shorten(description?.trim() || usage, MAX_DESCRIPTION) });
  }
  return [...menu.values()].slice(0, MAX_COMMANDS);
}
