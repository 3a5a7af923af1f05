import { definePlugin } from "#sdk";
import { locales } from "./locales.ts";

export const ping = definePlugin({
  name: "ping",
  locales,
  setup(plugin) {
    // The same in every language, so that it needs no database.
    plugin.command("ping", { description: "ping-description" }, (ctx) => ctx.reply("pong"));
  },
});
