import settings from "../oxherd.config.js";
import plugins from "./plugins.js";

export default { ...settings, plugins: process.env.OXHERD_RELAY_URLS ? [] : plugins };
