import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Child } from "../child.js";
import { freePort } from "../messages/servers.js";
import { inScratch } from "../suite.js";
import { openQQ, openTelegram } from "./chats.js";

const START_MS = 120_000;
const CONFIG = fileURLToPath(new URL("oxherd.config.js", import.meta.url));

const oxherd = (...extra) => ({
  script: "serve.js",
  args: ({ data, token }) => ["--config", CONFIG, "--data", data, "--token", token, ...extra],
});
const bare = { script: "features/bare.js", args: ({ data }) => ["--data", data] };

const SERVERS = {
  embedded: oxherd(),
  postgres: { ...oxherd(), postgres: true },
  telegram: { ...oxherd(), postgres: true, telegram: true },
  cluster: { ...oxherd("--workers", "2"), postgres: true },
  relay: { ...oxherd(), app: true },
  "bare embedded": bare,
  "bare postgres": { ...bare, postgres: true },
  pipe: { script: "features/pipe.js", args: () => [], app: true },
};

/** Has `use` drive a new server through its chats. `pids` are its own processes: an app that it relays to is not. */
export async function serving(name, postgres, use) {
  const server = SERVERS[name];
  const undo = [];
  async function start(script, args) {
    const port = await freePort();
    const child = new Child(script, ["--port", port, ...args]);
    undo.unshift(() => child.stop());
    await child.line('"ready":true', START_MS);
    return { child, url: `ws://127.0.0.1:${port}/onebot/v11/ws` };
  }

  return inScratch(async (data) => {
    try {
      process.env.OXHERD_DATABASE_URL = server.postgres ? await postgres.freshDatabase() : "";
      const token = randomUUID();
      const telegram = server.telegram && (await openTelegram());
      if (telegram) undo.unshift(telegram.close);
      const relay = server.app ? ["--relay", (await start("features/bare.js", [])).url] : [];
      const { child, url } = await start(server.script, [
        ...server.args({ data, token }),
        ...relay,
        ...(telegram?.args ?? []),
      ]);
      const side = telegram ?? (await openQQ({ url, token }));
      if (!telegram) undo.push(side.close);
      return await child.outliving(use(side, server.postgres ? [child.pid, postgres.pid] : [child.pid]));
    } finally {
      for (const step of undo) await step();
    }
  });
}
