import { type AccessRule, arg, type ChatId, definePlugin, type MessageContext, type Plugin, z } from "#sdk";
import { groupOf } from "./groups.ts";
import { locales } from "./locales.ts";

const SHOWN_RULES = 50;
const YES = ["yes", "y", "是", "确定", "да"];

/** Where a change holds. Without these it is the chat that the command was given in. */
const WHERE = {
  everywhere: z.boolean(),
  chat: z
    .string()
    .regex(/^\w+:(group|private):/, "admin-chat-format")
    .optional(),
};
type Where = { everywhere: boolean; chat: string | undefined; account?: MessageContext["account"] | undefined };
type Context = MessageContext & { readonly options: Where };

const word = z.string().normalize("NFKC").toLowerCase();

/** What to answer: the id of a message, and its variables. */
type Answer = [id: string, variables?: Record<string, string | number>];

export const admin = definePlugin({
  name: "admin",
  enabled: "always",
  locales,
  setup(plugin) {
    toggles(plugin);
    blocks(plugin);
    roles(plugin);
    broadcast(plugin);
  },
});

function toggles(plugin: Plugin): void {
  const { access } = plugin;
  const permission = "admin";
  plugin.command("plugin", { aliases: ["插件"], permission, description: "admin-plugin" }, async (ctx) => {
    const t = await ctx.translator();
    const lines = access.plugins(ctx).map(({ name, on }) => t(on ? "admin-is-on" : "admin-is-off", { name }));
    return ctx.reply([...lines, t("admin-plugin-how")].join("\n"));
  });

  const options = { ...WHERE, account: arg.user().optional() };
  for (const [verb, alias] of Object.entries({ on: "开启", off: "关闭", reset: "重置" })) {
    const rule = { aliases: [`插件 ${alias}`], args: { name: word }, options, permission };
    plugin.command(`plugin ${verb}`, { ...rule, description: `admin-plugin-${verb}` }, (ctx) =>
      change(ctx, async (chat) => {
        const { name } = ctx.args;
        const { account } = ctx.options;
        const standing = () => access.plugins(ctx).find((one) => one.name === name);
        const enabled = standing()?.enabled;
        if (enabled === undefined) return ["admin-no-plugin"];
        if (enabled === "always") return ["admin-always-on", { name }];
        const toggle = { type: "plugin", plugin: name, on: verb === "on", chat, account } as const;
        const isWithheld = enabled === false || access.list().some((rule) => isOffForAll(rule, name));
        if (verb === "on" && isWithheld && !access.isOwner(ctx.user)) {
          // An admin can still take back the group's own "off", from a plugin that an owner has turned on more widely.
          if (!standing()?.on) await access.remove(toggle);
          return [standing()?.on ? "admin-is-on" : "admin-off-by-owner", { name }];
        }
        await (verb === "reset" ? access.remove(toggle) : access.add(toggle));
        // Another rule may outweigh this one, so the answer tells how things stand.
        return chat === ctx.chat ? [standing()?.on ? "admin-is-on" : "admin-is-off", { name }] : ["admin-done"];
      }),
    );
  }
}

const isOffForAll = (rule: AccessRule, name: string) =>
  rule.type === "plugin" && rule.plugin === name && !rule.on && !rule.chat && !rule.account;

function blocks(plugin: Plugin): void {
  const { access } = plugin;
  const shared = { args: { user: arg.user().optional() }, options: WHERE, permission: "admin" };
  plugin.command("block", { ...shared, aliases: ["拉黑"], description: "admin-block" }, (ctx) =>
    change(ctx, async (chat) => {
      const { user } = ctx.args;
      // A whole chat must be named, or a forgotten mention would silence the bot.
      if (!user && !ctx.options.chat) return ["admin-whom"];
      if (user && access.isOwner(user)) return ["admin-not-blockable"];
      if (user && !access.isOwner(ctx.user)) {
        // A refusal means that they are no member. After any other failure they may be an admin.
        const isPlain = await ctx.act("member", { user }).then(
          ({ role }) => role === "member",
          ({ code }) => code === "refused",
        );
        if (user === ctx.user || !isPlain) return ["admin-not-blockable"];
      }
      await access.add({ type: "block", user, chat });
      return ["admin-done"];
    }),
  );
  plugin.command("unblock", { ...shared, aliases: ["解除拉黑"], description: "admin-unblock" }, (ctx) =>
    change(ctx, async (chat) => {
      const { user } = ctx.args;
      if (!user && !chat) return ["admin-whom"];
      return [(await access.remove({ type: "block", user, chat })) ? "admin-done" : "admin-no-rule"];
    }),
  );
  const listing = { aliases: ["黑名单"], options: WHERE, permission: "admin", description: "admin-blocks" };
  plugin.command("blocks", listing, (ctx) => list(plugin, ctx, (rule) => rule.type === "block" && (rule.user ?? "*")));
}

/** Only for owners: a plugin may give a role powers beyond the group that it is held in. */
function roles(plugin: Plugin): void {
  const { access } = plugin;
  const shared = { options: WHERE, permission: "owner" };
  plugin.command("role", { ...shared, aliases: ["角色"], description: "admin-role" }, (ctx) =>
    list(plugin, ctx, (rule) => rule.type === "role" && `${rule.role}: ${rule.user}`),
  );
  const args = { role: word, user: arg.user() };
  plugin.command("role grant", { ...shared, args, aliases: ["角色 授予"], description: "admin-role-grant" }, (ctx) =>
    change(ctx, (chat) => access.add({ type: "role", ...ctx.args, chat }).then(() => ["admin-done"])),
  );
  plugin.command("role revoke", { ...shared, args, aliases: ["角色 撤销"], description: "admin-role-revoke" }, (ctx) =>
    change(ctx, async (chat) => [
      (await access.remove({ type: "role", ...ctx.args, chat })) ? "admin-done" : "admin-no-rule",
    ]),
  );
}

function broadcast(plugin: Plugin): void {
  const options = {
    aliases: ["群发"],
    args: { text: arg.rest() },
    permission: "owner",
    description: "admin-broadcast",
  };
  plugin.command("broadcast", options, async (ctx) => {
    const t = await ctx.translator();
    const answer = await ctx.prompt(t("admin-broadcast-confirm"));
    if (!YES.includes(word.parse(answer?.text.trim() ?? ""))) return ctx.reply(t("admin-broadcast-cancelled"));
    return ctx.reply(t("admin-broadcast-started", { count: await ctx.broadcast("groups", ctx.args.text) }));
  });
}

/** Does `work` for the chat that the options mean, which is undefined for everywhere. An admin's reach is their group. */
async function change(ctx: Context, work: (chat: ChatId | undefined) => Promise<Answer>): Promise<unknown> {
  const { everywhere, chat, account } = ctx.options;
  const t = await ctx.translator();
  const named = [everywhere, chat, account].filter(Boolean).length;
  if (named > 0 && !(await ctx.may("owner"))) return ctx.reply(t("admin-owners-only"));
  if (named > 1) return ctx.reply(t("admin-one-place"));
  const answer = await work(everywhere || account ? undefined : ((chat as ChatId) ?? ctx.chat)).catch(
    (error): Answer => {
      if (error.code === "rule_invalid") return ["admin-rule-invalid"];
      if (error.code === "rules_full") return ["admin-rules-full"];
      if (error.name !== "StorageError") throw error;
      ctx.log.warn({ err: error }, "An access rule may not have been stored");
      return ["admin-not-stored"];
    },
  );
  return ctx.reply(t(...answer));
}

function list({ access }: Plugin, ctx: Context, lineOf: (rule: AccessRule) => string | false): Promise<unknown> {
  return change(ctx, async (chat) => {
    const group = chat && groupOf(chat);
    const lines = access.list().flatMap((rule) => (rule.chat === group && lineOf(rule)) || []);
    if (lines.length === 0) return ["admin-list-empty"];
    return ["admin-list", { count: lines.length, lines: lines.slice(-SHOWN_RULES).join("\n") }];
  });
}
