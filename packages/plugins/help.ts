import { definePlugin, z } from "#sdk";

const PAGE_SIZE = 20;

export const help = definePlugin({
  name: "help",
  setup(plugin) {
    const args = { topic: z.string().normalize("NFKC").optional() };
    plugin.command("help", { aliases: ["帮助"], args, description: "List commands, or explain one" }, (ctx) => {
      const topic = ctx.args.topic?.toLowerCase() ?? "1";
      const entries = plugin.help();
      const lines = (shown: typeof entries) =>
        shown.map(({ usage, description }) => (description ? `${usage} — ${description}` : usage));

      if (!/^\d+$/.test(topic)) {
        const word = topic.replace(/^\p{P}/u, "");
        const found = entries.filter((entry) => [entry.plugin, ...entry.names].some((n) => n.toLowerCase() === word));
        return ctx.reply(lines(found.slice(0, PAGE_SIZE)).join("\n") || "There is no such command.");
      }
      const pages = Math.ceil(entries.length / PAGE_SIZE);
      const page = Math.min(Math.max(Number(topic), 1), pages);
      const footer = pages > 1 ? [`Page ${page} of ${pages}. Add a number for another.`] : [];
      return ctx.reply([...lines(entries.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)), ...footer].join("\n"));
    });
  },
});
