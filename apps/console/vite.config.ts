import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that a proxy may serve it under any path.
  base: "./",
  logLevel: "warn",
  build: {
    outDir: "../../dist/console",
    emptyOutDir: true,
    modulePreload: false,
    license: { fileName: "licenses.md" },
  },
});
