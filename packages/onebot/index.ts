export { OneBotServer } from "./server.ts";
export { type OneBotSettings, onebotSettings } from "./settings.ts";
