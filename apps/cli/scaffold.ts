/** The files of a new project, by their paths. */
export const SCAFFOLD = {
  "oxherd.config.ts": `import { defineConfig } from "oxherd";

export default defineConfig({
  plugins: ["help", "ping", ["./plugins/hello.ts", { greeting: "Hello" }]],
});
`,

  "plugins/hello.ts": `import { definePlugin, z } from "oxherd";

export default definePlugin({
  name: "hello",
  config: { greeting: z.string().default("Hello") },
  setup(plugin, config) {
    plugin.command("hello", { description: "Say hello", cooldown: "3s" }, async (ctx) => {
      await ctx.reply(\`\${config.greeting}, \${ctx.event.name}!\`);
    });
  },
});
`,

  "plugins/hello.test.ts": `import assert from "node:assert/strict";
import { test } from "node:test";
import { createFleet } from "oxherd/testing";
import hello from "./hello.ts";

test("one of three accounts says hello, and again after the cooldown", async (t) => {
  const fleet = await createFleet({ plugins: [[hello, { greeting: "Hi" }]], accounts: 3 });
  t.after(fleet.close);
  const group = fleet.group();

  assert.deepEqual(await group.say("Alice", "/hello"), ["Hi, Alice!"]);
  assert.deepEqual(await group.say("Alice", "/hello"), []);
  await fleet.advance("3s");
  assert.deepEqual(await group.say("Alice", "/hello"), ["Hi, Alice!"]);
});
`,

  "tsconfig.json": `{
  "compilerOptions": {
    "target": "es2023",
    "module": "preserve",
    "types": ["node"],
    "strict": true,
    "noEmit": true,
    "allowImportingTsExtensions": true,
    "skipLibCheck": true
  }
}
`,
};

export const SCRIPTS = { dev: "oxherd dev", start: "oxherd start", test: "oxherd test", typecheck: "tsc" };
