import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadProject, resolveSettings, secretsIn } from "#config";
import { stockPlugins } from "#plugins";
import * as sdk from "#sdk";
import { scratchFolder } from "../../test/support/scratch.ts";
import { SECTIONS, variableOf } from "./settings.ts";
import { allowedBy } from "./values.ts";

describe("settings", () => {
  test("the environment overrides the file, and is read as each setting's type", () => {
    const env = {
      OXHERD_PORT: " 9001 ",
      OXHERD_LANE_CHAT: "",
      OXHERD_ROUTE_INDEX_STRICT: "ON",
      OXHERD_COMMAND_PREFIXES: "/, !，",
      OXHERD_ONEBOT_TOKEN: "0123",
    };
    expect(resolveSettings({ port: 9000, laneChat: 5 }, env)).toMatchObject({
      port: 9001,
      laneChat: 5,
      routeIndexStrict: true,
      commandPrefixes: ["/", "!", ""],
      onebotToken: "0123",
      sendQueueMinIntervalMs: 50,
    });
  });

  test.each([
    [{}, { OXHERD_PORT: "http" }, "OXHERD_PORT: 'http' is not allowed. It must be a whole number from 0 to 65535."],
    [{}, { OXHERD_LOG_LEVEL: "loud" }, /OXHERD_LOG_LEVEL: 'loud' .* one of trace, debug/],
    [{}, { OXHERD_SEND_QUEUE_ENABLED: "maybe" }, /'maybe' .* true or false/],
    [{ laneCommand: 0 }, {}, "laneCommand in the config file: 0 is not allowed. It must be a whole number from 1."],
    [{ fleetAccounts: ["123"] }, {}, /\[ '123' ] .* qq:12345/],
    [{ lanecomand: 3 }, {}, /lanecomand .* Did you mean laneCommand/],
    [{ onebotToken: 123456 }, {}, "onebotToken in the config file: its value is not allowed. It must be text."],
    [{ onebotDials: [{ url: "ws://a" }, { url: "ws://b", version: "12" }] }, {}, /its value at \[1]\.version is not/],
    [{ host: "0.0.0.0" }, {}, /Set OXHERD_ONEBOT_TOKEN/],
    [{}, { OXHERD_HOST: "::", OXHERD_ONEBOT_TOKEN: " " }, /Set OXHERD_ONEBOT_TOKEN/],
  ])("%j with %j stops the start", (file, env, message) => {
    expect(() => resolveSettings(file, env)).toThrow(message);
  });

  test.each(["localhost", "127.0.0.2", "::1"])("%s needs no token", (host) => {
    expect(resolveSettings({ host }, {}).host).toBe(host);
  });

  test("tokens and passwords are known as secrets", () => {
    const settings = resolveSettings({ onebotToken: "t1", adminToken: "t2", databaseUrl: "postgres://u:pw@h/d" }, {});
    expect(secretsIn(settings).sort()).toEqual(["pw", "t1", "t2"]);
  });

  // After changing a setting, rewrite the page with `npx vitest run packages/config --update`.
  test("the docs list every setting", async () => {
    const tables = Object.entries(SECTIONS).map(([heading, shape]) => {
      const rows = Object.entries(shape).map(([key, schema]) => {
        const fallback = schema.parse(undefined);
        const shown = fallback === undefined ? "" : `\`${JSON.stringify(fallback)}\``;
        return `| \`${variableOf(key).slice("OXHERD_".length)}\` | ${shown} | ${allowedBy(schema)} | ${schema.description} |`;
      });
      return [`## ${heading}\n`, "| Setting | Default | Allowed | Meaning |", "|---|---|---|---|", ...rows].join("\n");
    });
    const page = `# Settings reference

Each is the variable \`OXHERD_\` plus its name, or the same name in camel case in the config file: \`OXHERD_LANE_COMMAND\`
is \`laneCommand\`. [Running Oxherd](running.md) says where they are read from.

${tables.join("\n\n")}
`;
    await expect(page).toMatchFileSnapshot("../../docs/settings.md");
  });
});

describe("a project", () => {
  function load(files, env = {}) {
    const root = scratchFolder(onTestFinished);
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), text);
    }
    return loadProject({ file: join(root, "oxherd.config.ts"), env, sdk, stock: stockPlugins });
  }
  const plugin = (name) =>
    `import { definePlugin } from "oxherd"; const name: string = "${name}"; export default definePlugin({ name, setup() {} });`;

  test("lists plugins by name, by path and by import", async () => {
    const { plugins } = await load({
      "oxherd.config.ts": `import b from "./b.ts"; export default { plugins: ["ping", "./我的 插件/a.ts", b] };`,
      "我的 插件/a.ts": plugin("a"),
      "b.ts": plugin("b"),
    });
    expect(plugins.map(({ name }) => name)).toEqual(["ping", "a", "b"]);
  });

  const configurable = `{ name: "NAME", config: { size: z.number().default(1) }, setup: (_, config) => config }`;
  const packaged = (name, manifest, code) => ({
    [`node_modules/${name}/package.json`]: JSON.stringify({ name, ...manifest }),
    [`node_modules/${name}/main.js`]: code,
  });

  test("gives each plugin its config, whether it is a file or a package of either module format", async () => {
    const module = (name) => `import { z } from "oxherd"; export default ${configurable.replace("NAME", name)};`;
    const { plugins } = await load({
      "oxherd.config.ts": `export default { plugins: ["a.ts", ["@herd/b", { size: 2 }], "oxherd-plugin.c"] };`,
      "a.ts": module("a"),
      ...packaged("@herd/b", { type: "module", exports: { import: "./main.js" } }, module("b")),
      ...packaged("oxherd-plugin.c", { main: "main.js" }, `module.exports = { name: "c", setup: () => "c" };`),
    });
    expect(plugins.map(({ setup }) => setup())).toEqual([{ size: 1 }, { size: 2 }, "c"]);
  });

  test("has the stock plugins unless it lists others, and reads .env as Notepad saves it", async () => {
    const env = { OXHERD_LANE_CHAT: "3", OXHERD_LANE_CHATS: "3" };
    const { plugins, settings, warnings } = await load(
      {
        "oxherd.config.ts": "\ufeffexport default { port: 1 };",
        ".env": "\ufeffOXHERD_PORT=2\r\nOXHERD_LANE_CHAT=4\r\nKEY=k",
      },
      env,
    );
    expect(plugins.map(({ name }) => name)).toEqual(["help", "ping", "roll", "language", "admin"]);
    expect([settings.port, settings.laneChat, env.KEY]).toEqual([2, 3, "k"]);
    expect(warnings).toEqual(["OXHERD_LANE_CHATS is not a setting. Did you mean OXHERD_LANE_CHAT?"]);
  });

  test("takes from .env what the environment leaves empty", async () => {
    const files = { "oxherd.config.ts": "export default {};", ".env": "OXHERD_ONEBOT_TOKEN=t" };
    expect((await load(files, { OXHERD_ONEBOT_TOKEN: "" })).settings.onebotToken).toBe("t");
  });

  test("refuses a .env in UTF-16, and a config file that is not there", async () => {
    const utf16 = Buffer.from("\ufeffOXHERD_ONEBOT_TOKEN=t", "utf16le");
    await expect(load({ "oxherd.config.ts": "export default {};", ".env": utf16 })).rejects.toThrow(/not UTF-8/);
    await expect(load({})).rejects.toThrow(/There is no config file at .*oxherd.config.ts/);
  });

  test("refuses a config or a plugin in GBK, whose words would be lost", async () => {
    const gbk = Buffer.from('export default { commandPrefixes: ["\xc5\xa3\xb8\xe7"] };', "latin1");
    await expect(load({ "oxherd.config.ts": gbk })).rejects.toThrow(/oxherd.config.ts is not UTF-8/);
    const files = { "oxherd.config.ts": 'export default { plugins: ["./a.ts"] };', "a.ts": gbk };
    await expect(load(files)).rejects.toThrow(/a.ts is not UTF-8/);
  });

  test.each([
    ["export const port = 1;", /must have an object as its default export/],
    ["export default {", /oxherd.config.ts cannot be loaded/],
    ['export default { plugins: ["pong"] };', /"pong" in plugins .* help, ping, roll/],
    ['export default { plugins: ["ask"] };', /plugin "ask" is wrong.*\n {2}baseUrl: .*\n {2}model: /],
    ['export default { plugins: [["ask", { modle: 1 }]] };', /modle: There is no such field. Did you mean model/],
    ['export default { plugins: [["ping", { loud: true }]] };', /"ping" .*\n {2}loud: .* It takes none/],
    ['export default { plugins: [["ping", {}, {}]] };', /Entry 1 in plugins is not/],
    ['export default { plugins: ["./gone.ts"] };', /gone.ts cannot be loaded/],
    ['export default { plugins: ["./oxherd.config.ts"] };', /is not a plugin. It must `export default/],
  ])("with the config %s is refused", async (config, message) => {
    await expect(load({ "oxherd.config.ts": config })).rejects.toThrow(message);
  });
});
