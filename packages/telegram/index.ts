export { BotApi } from "./api.ts";
export { botsIn, telegramSecrets, telegramSettings } from "./settings.ts";
export { Telegram } from "./telegram.ts";
