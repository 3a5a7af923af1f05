import { arg, definePlugin, type EventContext, z } from "#sdk";
import { groupOf, isGroup } from "./groups.ts";
import { locales } from "./locales.ts";

const MAX_LENGTH = 1000;

export const welcome = definePlugin({
  name: "welcome",
  locales,
  config: { text: z.string().trim().min(1).max(MAX_LENGTH).optional() },
  setup(plugin, config) {
    const texts = plugin.state("chat", z.string().optional());
    const ownerOf = ({ chat }: EventContext) => ({ chat: groupOf(chat) });

    async function greet(ctx: EventContext) {
      const text = (await ctx.get(texts, ownerOf(ctx))) ?? config.text ?? (await ctx.translator())("welcome-default");
      return ctx.reply([{ type: "mention", user: ctx.user }, ` ${text}`]);
    }

    async function store(ctx: EventContext, text: string | undefined) {
      const t = await ctx.translator();
      if (!isGroup(ctx.chat)) return ctx.reply(t("oxherd-needs-group"));
      await (text === undefined ? ctx.clear(texts, ownerOf(ctx)) : ctx.update(texts, () => text, ownerOf(ctx)));
      return ctx.reply(t(text === undefined ? "welcome-was-reset" : "welcome-was-set"));
    }

    // Neither a person who keeps rejoining nor a crowd that pours in makes it flood.
    const limits = { cooldown: "1h", quota: { times: 5, per: "chat", every: "1m" } } as const;
    plugin.notice("joined", limits, (ctx) => ctx.accounts().includes(ctx.user) || greet(ctx));

    const permission = "admin";
    plugin.command("welcome", { aliases: ["欢迎语"], permission, description: "welcome-show" }, greet);
    const args = { text: arg.rest().max(MAX_LENGTH) };
    plugin.command("welcome set", { aliases: ["欢迎语 设置"], args, permission, description: "welcome-set" }, (ctx) =>
      store(ctx, ctx.args.text),
    );
    plugin.command("welcome reset", { aliases: ["欢迎语 重置"], permission, description: "welcome-reset" }, (ctx) =>
      store(ctx, undefined),
    );
  },
});
