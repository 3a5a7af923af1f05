export { serveAdmin } from "./server.ts";
export { adminSettings } from "./settings.ts";
export { storedAdminToken } from "./token.ts";
