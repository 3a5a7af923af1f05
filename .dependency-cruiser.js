/** Imports point down this list. Folders on one line are peers, which may use each other but not in a circle. */
const LAYERS = [
  ["apps/cli", "apps/console"],
  ["apps/supervisor"],
  ["apps/simulate", "apps/testing"],
  ["apps/hub"],
  ["apps/worker"],
  ["packages/plugins"],
  ["packages/sdk"],
  ["packages/admin", "packages/config"],
  ["packages/host"],
  ["packages/relay", "packages/menus", "packages/jobs", "packages/skills", "packages/access"],
  ["packages/gate"],
  ["packages/dispatch"],
  ["packages/outbound"],
  ["packages/onebot", "packages/telegram", "packages/sandbox"],
  ["packages/accounts"],
  ["packages/cluster"],
  ["packages/queues", "packages/storage"],
  ["packages/coordination"],
  ["packages/lanes", "packages/i18n", "packages/telemetry"],
  ["packages/chat", "packages/checks"],
  ["packages/time"],
  ["packages/errors", "packages/installed"],
];

const anyOf = (folders) => `^(${folders.join("|")})/`;
const OURS = "^(apps|packages)/";
const FOLDER = "^((?:apps|packages)/[^/]+)/";

const rules = [
  ...LAYERS.slice(1).map((layer, i) => ({
    name: "imports-point-down",
    from: { path: anyOf(layer) },
    to: { path: anyOf(LAYERS.slice(0, i + 1).flat()) },
  })),
  { name: "folder-has-a-layer", from: { path: OURS, pathNot: anyOf(LAYERS.flat()) }, to: {} },
  { name: "only-through-index", from: { path: FOLDER }, to: { path: OURS, pathNot: ["^$1/", `${FOLDER}index\\.ts$`] } },
  { name: "no-circle", from: {}, to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } } },
  { name: "no-circle-of-folders", scope: "folder", from: { path: OURS }, to: { circular: true } },
  {
    name: "stock-plugins-use-the-sdk",
    from: { path: "^packages/plugins/" },
    to: { path: OURS, pathNot: "^packages/(plugins|sdk)/" },
  },
  {
    name: "console-talks-http-only",
    from: { path: "^apps/console/" },
    to: { path: OURS, pathNot: "^apps/console/", dependencyTypesNot: ["type-only"] },
  },
  { name: "console-is-not-imported", from: { pathNot: "^apps/console/" }, to: { path: "^apps/console/" } },
  { name: "resolvable", from: {}, to: { couldNotResolve: true } },
];

export default {
  forbidden: rules.map((rule) => ({ ...rule, severity: "error" })),
  options: {
    exclude: "\\.(test|fixture)\\.ts$",
    doNotFollow: "node_modules",
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["oxherd-source", "import", "node", "default"],
    },
  },
};
