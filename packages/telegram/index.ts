export type { Outbox, OutboxOptions } from "./outbox.ts";
export { botsIn, type TelegramSettings, telegramSecrets, telegramSettings } from "./settings.ts";
export { Telegram } from "./telegram.ts";
