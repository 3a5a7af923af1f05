export { parseFrame } from "./frame.ts";
export { OneBotServer } from "./server.ts";
export { onebotSettings } from "./settings.ts";
