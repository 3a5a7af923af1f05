import { definePlugin } from "oxherd";
import { register } from "../messages/matchers.js";
import reference from "../oxherd.config.js";

const PER_PLUGIN = 2;
const { kind, count } = JSON.parse(process.env.BENCH_MATCHERS);

const plugins = Array.from({ length: count / PER_PLUGIN }, (_, index) =>
  definePlugin({
    name: `matchers-${index}`,
    setup(plugin) {
      for (let k = 0; k < PER_PLUGIN; k++) register(plugin, kind, index * PER_PLUGIN + k);
    },
  }),
);

export default { ...reference, plugins: [...plugins, reference.plugins.find(({ name }) => name === "counters")] };
