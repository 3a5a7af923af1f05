import { defaultExclude, defineConfig, defineProject, type ViteUserConfig } from "vitest/config";

/** Files that get a process of their own: the slow ones, which run first, and any that calls `vi.mock`. */
const APART = [
  "test/**/*.test.ts",
  "packages/storage/{contract,embedded/embedded}.test.ts",
  "packages/plugins/bulls.test.ts",
];

const project = (own: ViteUserConfig["test"]) =>
  defineProject({
    ssr: { resolve: { conditions: ["oxherd-source", "node"] } },
    test: {
      setupFiles: ["test/support/setup.ts"],
      // PGlite runs for seconds here, and V8 would spend longer on optimising it than that saves.
      execArgv: ["--liftoff-only"],
      testTimeout: 90_000,
      hookTimeout: 120_000,
      expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 10 } },
      ...own,
    },
  });

export default defineConfig({
  test: {
    projects: [
      project({ name: "apart", include: APART }),
      // Most of these take less time than their imports.
      project({
        name: "together",
        include: ["{apps,packages}/**/*.test.ts"],
        exclude: [...defaultExclude, ...APART],
        isolate: false,
      }),
    ],
    // The slow files mostly wait for servers and timers, so two cores can carry more than the default of one.
    maxWorkers: 3,
  },
});
