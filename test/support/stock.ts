import { stockPlugins } from "#plugins";

/** The stock plugins that run when the config lists none. */
export const defaultPlugins = stockPlugins.all.filter(({ name }) => stockPlugins.defaults.includes(name));
