import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";

const koishi = (...extra) => ({
  peer: true,
  script: "peers/koishi.js",
  args: ({ accounts }) => ["--accounts", accounts, ...extra],
});

/** Each takes `--port`, serves OneBot 11 there on loopback, and then prints a line with `"ready":true`. */
export const SERVERS = {
  floor: { script: "messages/floor.js", args: ({ form = "plain" }) => ["--form", form] },
  // Without a database every account answers; with one, each group is assigned to one account.
  koishi: koishi(),
  "koishi-db": koishi("--database"),
  oxherd: {
    script: "serve.js",
    args: ({ data, token, serveArgs }) => ["--data", data, "--token", token, ...serveArgs],
  },
};

/** Installs the peers from their own lock file, unless that very file has been installed. */
export function installPeers() {
  const folder = new URL("../peers/", import.meta.url);
  const lock = readFileSync(new URL("package-lock.json", folder), "utf8");
  const installed = new URL("node_modules/.installed-lock.json", folder);
  if (existsSync(installed) && readFileSync(installed, "utf8") === lock) return;
  console.error("Installing the peers in test/bench/peers…");
  execFileSync("npm", ["ci", "--ignore-scripts"], { cwd: folder, stdio: ["ignore", 2, 2], timeout: 600_000 });
  writeFileSync(installed, lock);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
