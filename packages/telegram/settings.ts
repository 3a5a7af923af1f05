import { getProxyForUrl } from "proxy-from-env";
import { z } from "zod";
import { type AccountId, userId } from "#chat";

const TELEGRAMS_ROOT = "https://api.telegram.org";

const token = z.string().regex(/^[1-9]\d{0,14}:[\w-]+$/, "A token is what @BotFather gave you, such as 123456:ABC-def");
const apiRoot = z
  .string()
  .regex(/^https?:\/\/[^\s@?#]+$/, "An API root is an http(s) URL with no password or query")
  .refine((text) => URL.canParse(text), "An API root is an http(s) URL");
const proxy = z.string().refine(isProxy, "A proxy is a URL that starts with http://, https:// or socks5://");
const rate = z.int().min(1);

export const telegramSettings = {
  telegramTokens: z.array(token).default([]).describe("The tokens of bots that need no settings of their own."),
  telegramBots: z
    .array(z.strictObject({ token, apiRoot: apiRoot.optional(), proxy: proxy.optional() }))
    .default([])
    .describe("Bots with an API root or proxy of their own. In the config file only."),
  telegramApiRoot: apiRoot.default(TELEGRAMS_ROOT).describe("The Bot API server of bots that name none."),
  telegramProxyUrl: proxy
    .optional()
    .describe("The HTTP or SOCKS5 proxy of bots that name none. Unset: `HTTPS_PROXY` and `NO_PROXY` decide."),
  telegramDeleteWebhook: z.boolean().default(false).describe("Deletes a bot's webhook, which keeps it from polling."),
  telegramPublishCommands: z.boolean().default(true).describe("Replaces each bot's command menu with the plugins'."),
  telegramCallTimeoutSec: z
    .number()
    .positive()
    .default(30)
    .describe("How long Telegram has to answer a call, before time for its media is added."),
  telegramChatPerSec: z.number().positive().default(1).describe("Messages a second from one bot to one chat."),
  telegramGroupPerMin: rate.default(20).describe("Messages a minute from one bot to one group."),
  telegramBotPerSec: rate.default(30).describe("Messages a second from one bot."),
  telegramStartsPerMin: rate.default(20).describe("Bots that a process starts in a minute."),
};

export type TelegramSettings = z.infer<z.ZodObject<typeof telegramSettings>> & {
  readonly sendQueueEnabled: boolean;
  readonly sendQueueMinIntervalMs: number;
  readonly downloadMaxMib: number;
  readonly downloadTimeoutSec: number;
  readonly inboxMaxUpdates: number;
};

export interface BotSettings {
  readonly account: AccountId;
  readonly token: string;
  readonly apiRoot: string;
  readonly proxy: string | undefined;
}

/** Every bot, once. An entry of `telegramBots` wins over a bare token of the same bot. */
export function botsIn(settings: TelegramSettings): BotSettings[] {
  const bots = new Map<AccountId, BotSettings>();
  for (const { token, ...own } of listed(settings)) {
    const account = userId("tg", token.slice(0, token.indexOf(":")));
    const apiRoot = own.apiRoot ?? settings.telegramApiRoot;
    const proxy = own.proxy ?? settings.telegramProxyUrl ?? (getProxyForUrl(apiRoot) || undefined);
    bots.set(account, { account, token, apiRoot, proxy });
  }
  return [...bots.values()];
}

/** What the log must hide: each token's part after the bot's id, and proxies' passwords. */
export function telegramSecrets(settings: TelegramSettings): string[] {
  const tokens = listed(settings).map(({ token }) => token.slice(token.indexOf(":") + 1));
  const passwords = botsIn(settings).flatMap(({ proxy }) => {
    if (!proxy || !isProxy(proxy)) return [];
    const { password } = new URL(proxy);
    return password ? [password, decodeURIComponent(password)] : [];
  });
  return [...tokens, ...passwords];
}

export const isPaced = (settings: TelegramSettings) => settings.sendQueueEnabled && settings.sendQueueMinIntervalMs > 0;

export function isProxy(text: string): boolean {
  try {
    const { protocol, hostname, username, password } = new URL(text);
    decodeURIComponent(username + password);
    return /^(https?|socks5h?):$/.test(protocol) && hostname !== "";
  } catch {
    return false;
  }
}

function listed({ telegramTokens, telegramBots }: TelegramSettings): TelegramSettings["telegramBots"] {
  return [...telegramTokens.map((token) => ({ token })), ...telegramBots];
}
