import { definePlugin } from "#sdk";

export const ping = definePlugin({
  name: "ping",
  setup(plugin) {
    plugin.command("ping", { description: "Check that the bot is listening" }, (ctx) => ctx.reply("pong"));
  },
});
