import { arg, definePlugin } from "#sdk";
import { isGroup } from "./groups.ts";
import { locales } from "./locales.ts";

const AUTOMATIC = ["auto", "自动", "авто"];
const GROUP = ["group", "本群", "группа"];

export const language = definePlugin({
  name: "language",
  locales,
  setup(plugin) {
    const options = {
      aliases: ["语言", "язык"],
      args: { language: arg.rest().normalize("NFKC").toLowerCase().default("") },
      description: "language-description",
    };
    plugin.command("language", options, async (ctx) => {
      const words = ctx.args.language.split(/\s+/);
      const forGroup = words.some((word) => GROUP.includes(word));
      const wanted = words.filter((word) => !GROUP.includes(word)).join(" ");
      const offered = plugin.languages();
      const called = (word?: string) =>
        offered.find(({ code, name }) => [code, name].some((text) => text.toLowerCase() === word));
      // `zh-CN` is `zh` where no plugin has that region.
      const found = called(wanted.replaceAll("_", "-")) ?? called(wanted.split(/[-_]/)[0]);
      const inGroup = isGroup(ctx.chat);

      if (!found && !AUTOMATIC.includes(wanted)) {
        const t = await ctx.translator();
        const lines = offered.map(({ code, name }) => `${code} — ${name}`);
        return ctx.reply([t("language-how"), ...lines, ...(inGroup ? [t("language-how-group")] : [])].join("\n"));
      }
      if (forGroup && (!inGroup || !(await ctx.may("admin")))) {
        const t = await ctx.translator();
        return ctx.reply(t(inGroup ? "language-admins-only" : "oxherd-needs-group"));
      }
      const audience = forGroup ? { chat: ctx.chat } : undefined;
      await ctx.setLanguage(found?.code, audience);
      const t = await ctx.translator(audience);
      const name = found?.name ?? t("oxherd-automatic-language");
      return ctx.reply(t(forGroup ? "language-set-group" : "language-set", { name }));
    });
  },
});
