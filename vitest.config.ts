import { defineConfig } from "vitest/config";

export default defineConfig({
  ssr: { resolve: { conditions: ["oxherd-source", "node"] } },
  test: {
    include: ["{apps,packages,test}/**/*.test.ts"],
    setupFiles: ["test/support/seed.ts"],
    // The slow files mostly wait for servers and timers, so two cores can carry more than the default of one.
    maxWorkers: 3,
    testTimeout: 30_000,
    hookTimeout: 120_000,
    expect: { requireAssertions: true, poll: { timeout: 10_000, interval: 10 } },
  },
});
