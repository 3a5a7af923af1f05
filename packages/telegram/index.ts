export { BotApi } from "./api.ts";
export { refusedBots } from "./facts.ts";
export { botsIn, telegramSecrets, telegramSettings } from "./settings.ts";
export { Telegram } from "./telegram.ts";
