import { stockPlugins } from "#plugins";
import reference from "../oxherd.config.js";

const repeater = stockPlugins.all.find(({ name }) => name === "repeater");

// As if every group had turned it on.
export default { ...reference, plugins: [...reference.plugins, { ...repeater, enabled: true }] };
