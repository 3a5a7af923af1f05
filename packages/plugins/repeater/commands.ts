import { arg, type ChatId, type MessageContext, type Plugin, type Translator, z } from "#sdk";
import { groupOf, isGroup } from "../groups.ts";
import { essenceOf } from "./lines.ts";
import type { Parts } from "./listener.ts";
import type { Pairings } from "./pairings.ts";
import type { Rules } from "./repertoire.ts";

const MAX_BANS = 500;

export function addCommands(plugin: Plugin, pairings: Pairings, { backlog, repertoire, rules, said }: Parts): void {
  const named = (word: string, alias: string) =>
    ({ aliases: [`复读 ${alias}`], permission: "admin", lane: "storage", description: `repeater-${word}` }) as const;
  const line = arg.rest().max(200);

  async function amend(ctx: MessageContext, chat: ChatId, change: (was: Rules) => Partial<Rules>): Promise<Rules> {
    const now = await ctx.update(rules, (was) => ({ ...was, ...change(was) }), { chat });
    repertoire.follow(chat, now);
    return now;
  }

  plugin.command("repeater", { ...named("status", "状态"), args: {} }, (ctx) =>
    inGroup(ctx, async (chat, t) => {
      const { banned } = await ctx.get(rules, { chat });
      return t("repeater-census", { ...(await pairings.census(chat)), banned: banned.length });
    }),
  );

  plugin.command("repeater ban", { ...named("ban", "禁止"), args: { line: line.optional() } }, (ctx) =>
    inGroup(ctx, async (chat, t) => {
      const text = ctx.args.line ?? (await ctx.recent(said)).at(-1);
      if (text === undefined) return t("repeater-which");
      const essence = essenceOf(text);
      const { banned } = await amend(ctx, chat, (was) => ({
        banned: [...new Set([...was.banned, essence])].slice(0, MAX_BANS),
      }));
      return t(banned.includes(essence) ? "repeater-banned" : "repeater-bans-full");
    }),
  );

  plugin.command("repeater unban", { ...named("unban", "解禁"), args: { line } }, (ctx) =>
    inGroup(ctx, async (chat, t) => {
      const essence = essenceOf(ctx.args.line);
      if (!(await ctx.get(rules, { chat })).banned.includes(essence)) return t("repeater-not-banned");
      await amend(ctx, chat, (was) => ({ banned: was.banned.filter((other) => other !== essence) }));
      return t("repeater-unbanned");
    }),
  );

  plugin.command("repeater forget", { ...named("forget", "清空"), options: { yes: z.boolean() } }, (ctx) =>
    inGroup(ctx, async (chat, t) => {
      if (!ctx.options.yes) return t("repeater-confirm");
      backlog.discard(chat);
      await pairings.forget(chat);
      await amend(ctx, chat, (was) => ({ forgotten: was.forgotten + 1 }));
      return t("repeater-forgotten");
    }),
  );
}

async function inGroup(ctx: MessageContext, answer: (chat: ChatId, t: Translator) => Promise<string>) {
  const t = await ctx.translator();
  return ctx.reply(isGroup(ctx.chat) ? await answer(groupOf(ctx.chat), t) : t("oxherd-needs-group"));
}
