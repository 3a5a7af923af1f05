import { arg, definePlugin } from "#sdk";
import { locales } from "./locales.ts";

const PAGE_SIZE = 20;

export const help = definePlugin({
  name: "help",
  locales,
  setup(plugin) {
    const args = { topic: arg.rest().normalize("NFKC").optional() };
    plugin.command("help", { aliases: ["帮助"], args, description: "help-description" }, async (ctx) => {
      const topic = ctx.args.topic?.toLowerCase() ?? "1";
      const [t, entries] = await Promise.all([ctx.translator(), ctx.help()]);
      const lines = (shown: typeof entries) =>
        shown.map(({ usage, description }) => (description ? `${usage} — ${description}` : usage));

      if (!/^\d+$/.test(topic)) {
        const word = topic.replace(/^\p{P}/u, "").replace(/\s+/g, " ");
        // A command's name finds its subcommands too.
        const fits = (name: string) => `${name.toLowerCase()} `.startsWith(`${word} `);
        const found = entries.filter((entry) => [entry.plugin, ...entry.names].some(fits));
        return ctx.reply(lines(found.slice(0, PAGE_SIZE)).join("\n") || t("help-unknown"));
      }
      const pages = Math.ceil(entries.length / PAGE_SIZE);
      const page = Math.min(Math.max(Number(topic), 1), pages);
      const footer = pages > 1 ? [t("help-page", { page, pages })] : [];
      return ctx.reply([...lines(entries.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)), ...footer].join("\n"));
    });
  },
});
