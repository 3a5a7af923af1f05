import type { AccessRule } from "#access";
import type { AccountId } from "#chat";
import { AdminClient, type AdminOptions } from "./admin-client.ts";
import { chatOption } from "./chat-option.ts";
import { inline, json } from "./terminal.ts";

type Options = AdminOptions & { readonly chat?: string; readonly account?: AccountId };

export async function listRules(options: AdminOptions & { json?: boolean }): Promise<void> {
  const { rules } = await (await AdminClient.open(options)).read<{ rules: AccessRule[] }>("access");
  console.log(options.json ? json(rules) : rules.map(describe).join("\n") || "There are no rules.");
}

export function togglePlugin(verb: "on" | "off" | "reset", plugin: string, options: Options): Promise<void> {
  const rule = { type: "plugin", plugin, on: verb === "on", account: options.account } as const;
  return changeRule(verb === "reset" ? "remove" : "add", rule, options);
}

export async function changeRule(action: "add" | "remove", given: AccessRule, options: Options): Promise<void> {
  const body = { ...given, chat: chatOption(options.chat) };
  const admin = await AdminClient.open(options);
  const { rule, removed } = await admin.post<{ rule?: AccessRule; removed?: boolean }>(`access/${action}`, body);
  console.log(rule ? describe(rule) : removed ? "The rule is removed." : "There was no such rule.");
}

function describe(rule: AccessRule): string {
  const where = rule.chat ? `in ${rule.chat}` : "everywhere";
  if (rule.type === "role") return inline(`${rule.user} has the role ${rule.role} ${where}.`);
  if (rule.type === "block") return inline(`${rule.user ?? "Everyone"} is blocked ${where}.`);
  return inline(`${rule.plugin} is ${rule.on ? "on" : "off"} ${rule.account ? `for ${rule.account}` : where}.`);
}
