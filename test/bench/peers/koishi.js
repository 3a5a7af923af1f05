// The benchmark's plugins as a Koishi user would write them, with send delays off and only errors logged.
import { createRequire } from "node:module";
import { parseArgs } from "node:util";
import { FIRST_ACCOUNT } from "../messages/traffic.js";

// Koishi's plugins are CommonJS, and must share its CommonJS build.
const require = createRequire(import.meta.url);
const { Context, Logger, h } = require("koishi");

const { port, accounts, database, follow } = parseArgs({
  options: {
    port: { type: "string" },
    accounts: { type: "string" },
    database: { type: "boolean" },
    follow: { type: "boolean" },
  },
}).values;

Logger.levels.base = 1;
const app = new Context({ prefix: ["/"], delay: { character: 0, message: 0 } });
app.plugin(require("@koishijs/plugin-server").default, { host: "127.0.0.1", port: Number(port) });
// The adapter needs this even when it only listens.
app.plugin(require("@koishijs/plugin-http").default);
if (database) app.plugin(require("@koishijs/plugin-database-memory").default);
if (follow) app.plugin(require("../relay/follow-responder.cjs"));
for (let index = 0; index < Number(accounts); index++) {
  const bot = { selfId: String(FIRST_ACCOUNT + index), protocol: "ws-reverse", path: "/onebot/v11/ws" };
  app.plugin(require("koishi-plugin-adapter-onebot").default, bot);
}

for (let index = 0; index < 2; index++) {
  const seen = new Map();
  app.on("message", ({ channelId }) => void seen.set(channelId, (seen.get(channelId) ?? 0) + 1));
}
for (let index = 0; index < 100; index++) {
  app.plugin((ctx) => {
    ctx
      .command(`cmd${index}a <text:text>`)
      .alias(`cmd${index}b`)
      .action((_, text) => h.text(`ok ${text}`));
  });
}
for (let index = 0; index < 10; index++) {
  const keyword = `kw${index}x`;
  app.middleware(({ content }, next) => (content.includes(keyword) ? `kw ${content}` : next()));
}
for (let index = 0; index < 5; index++) {
  const pattern = new RegExp(`^roll${index} (\\d+)`);
  app.middleware(({ content }, next) => {
    const match = pattern.exec(content);
    return match ? `roll ${match[1]}` : next();
  });
}

app.on("server/ready", () => console.log(JSON.stringify({ ready: true })));
await app.start();
