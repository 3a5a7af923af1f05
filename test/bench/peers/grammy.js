// grammY as its guide to scaling up advises: the runner, `sequentialize` by the session's key, and sessions in Postgres.
import { parseArgs } from "node:util";
import { run, sequentialize } from "@grammyjs/runner";
import { PsqlAdapter } from "@grammyjs/storage-psql";
import { Bot, session } from "grammy";
import pg from "pg";

const { values } = parseArgs({
  options: { "telegram-api": { type: "string" }, "telegram-token": { type: "string" }, pool: { type: "boolean" } },
});

// The adapter's docs give it one client. A pool of Oxherd's size works too, and lets commits overlap.
const connectionString = process.env.OXHERD_DATABASE_URL;
const client = values.pool ? new pg.Pool({ connectionString, max: 10 }) : new pg.Client({ connectionString });
if (!values.pool) await client.connect();

const bot = new Bot(values["telegram-token"], { client: { apiRoot: values["telegram-api"] } });
const getSessionKey = (ctx) => ctx.chat?.id.toString();
const storage = await PsqlAdapter.create({ tableName: "sessions", client });
bot.use(sequentialize(getSessionKey));
bot.use(session({ initial: () => ({ count: 0 }), getSessionKey, storage }));
bot.command("count", (ctx) => ctx.reply(`count ${++ctx.session.count} ${ctx.match}`));

await bot.init();
run(bot);
console.log(JSON.stringify({ ready: true }));
