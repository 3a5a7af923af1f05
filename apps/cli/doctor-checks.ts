import { once } from "node:events";
import { constants, existsSync } from "node:fs";
import { access, stat, statfs } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { dirname } from "node:path";
import pg from "pg";
import { adminPortOf, authority } from "#admin";
import { connectOnce } from "#cluster";
import { isLoopback, type Settings } from "#config";
import { reasonOf } from "#errors";
import { upstreamsIn } from "#relay";
import { encodingFault, postgresBackend } from "#storage";
import { BotApi, botsIn } from "#telegram";
import { systemClock } from "#time";
import { AdminClient } from "./admin-client.ts";

const WAIT_MS = 5000;
const SKEW_MS = 2000;
const LOW_DISK_MIB = 500;
const SHORT_TOKEN = 16;
const DEFAULT_PORTS: Readonly<Record<string, number>> = { "http:": 80, "ws:": 80, "https:": 443, "wss:": 443 };
const SOCKS_PORT = 1080;

export interface Finding {
  readonly level: "ok" | "warn" | "fail";
  readonly subject: string;
  readonly text: string;
}

type Found = Omit<Finding, "subject"> & { readonly subject?: string };

export interface Check {
  readonly subject: string;
  look(): Promise<Found[]>;
  /** What to do if `look` throws. */
  readonly advice?: string;
}

const ok = (text: string): Found => ({ level: "ok", text });
const warn = (text: string): Found => ({ level: "warn", text });
const fail = (text: string): Found => ({ level: "fail", text });

/** They contact only what the settings name, and change nothing. */
export function checksFor(settings: Settings): Check[] {
  const bots = botsIn(settings);
  const proxies = new Set(bots.flatMap(({ proxy }) => proxy ?? []));
  const apps = new Set(upstreamsIn(settings).flatMap(({ urls }) => urls));
  const natsAdvice = "Check that NATS is running, and OXHERD_NATS_URL and its credentials.";
  return [
    { subject: "ports", look: () => ports(settings) },
    { subject: "tokens", look: async () => tokens(settings) },
    { subject: "data", look: () => dataFolder(settings), advice: "Make it writable, or set OXHERD_DATA_DIR." },
    { subject: "database", look: () => database(settings) },
    ...(settings.natsUrl ? [{ subject: "nats", look: () => nats(settings), advice: natsAdvice }] : []),
    ...[...proxies].map((url) => ({
      subject: "proxy",
      look: () => reach(url),
      advice: "Start it, or correct its URL.",
    })),
    ...[...apps].map((url) => ({ subject: "relay", look: () => reach(url), advice: "Start it, or correct its URL." })),
    ...bots.map((bot) => ({ subject: "telegram", look: () => telegram(bot, settings) })),
  ];
}

async function ports(settings: Settings): Promise<Found[]> {
  const listeners = [
    { prefix: "OXHERD_", host: settings.host, port: settings.port },
    { prefix: "OXHERD_ADMIN_", host: settings.adminHost, port: adminPortOf(settings) },
  ];
  // Held together, so that two settings that name one port clash here too.
  const servers = listeners.map(({ host, port }) => createServer().listen(port, host));
  const codes = await Promise.all(servers.map((server) => once(server, "listening").then(() => "", codeOf)));
  for (const server of servers) server.close();
  const isOurs = codes[1] === "EADDRINUSE" && (await isRunning(settings));

  return listeners.map(({ prefix, host, port }, index) => {
    const [address, code] = [authority(host, port), codes[index]];
    if (!code) return ok(port === 0 ? `Any free port of ${host} is taken.` : `${address} is free.`);
    if (code === "EADDRINUSE" && isOurs) return ok(`${address} is in use, and this project's Oxherd is running.`);
    if (code === "EADDRINUSE") return fail(`${address} is in use. Stop what has it, or set ${prefix}PORT.`);
    if (code === "EACCES") return fail(`This user may not listen on ${address}. Set ${prefix}PORT above 1023.`);
    return fail(`${host} is not an address of this machine (${code}). Correct ${prefix}HOST.`);
  });
}

const codeOf = (error: NodeJS.ErrnoException) => error.code ?? error.message;

const isRunning = (settings: Settings) =>
  AdminClient.of(settings)
    .then((admin) => admin.read("accounts"))
    .then(Boolean, () => false);

function tokens({ host, onebotToken, adminHost, adminToken }: Settings): Found[] {
  const weak = (name: string, token: string | undefined, on: string) =>
    token !== undefined && token.length < SHORT_TOKEN && !isLoopback(on)
      ? [warn(`${name} can be guessed, and others can reach its port. Use ${SHORT_TOKEN} random characters or more.`)]
      : [];
  const warnings = [
    ...weak("OXHERD_ONEBOT_TOKEN", onebotToken, host),
    ...weak("OXHERD_ADMIN_TOKEN", adminToken, adminHost),
    ...(onebotToken ? [] : [warn("Any program on this machine can pose as an account. Set OXHERD_ONEBOT_TOKEN.")]),
  ];
  return warnings.length > 0 ? warnings : [ok("OneBot clients must present a token.")];
}

async function dataFolder({ dataDir }: Settings): Promise<Found[]> {
  let nearest = dataDir;
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  if (!(await stat(nearest)).isDirectory()) return [fail(`${nearest} is a file. Move it, or set OXHERD_DATA_DIR.`)];
  await access(nearest, constants.W_OK);
  const { bavail, bsize } = await statfs(nearest);
  const freeMib = Math.floor((bavail * bsize) / 2 ** 20);
  if (freeMib < LOW_DISK_MIB) return [warn(`The disk of ${dataDir} has only ${freeMib} MiB free. Make room.`)];
  return [ok(`${dataDir} can be written.`)];
}

const FACTS = `select current_setting('server_version') as version, current_setting('max_connections')::int as connections,
  current_setting('server_encoding') as encoding,
  has_database_privilege(current_database(), 'create') as creates, extract(epoch from clock_timestamp()) * 1000 as now`;

async function database(settings: Settings): Promise<Found[]> {
  if (!settings.databaseUrl) {
    const unchecked = ok("There is no Postgres to compare it with, and one process needs none.");
    return [ok("It is embedded, in the data folder."), { ...unchecked, subject: "clock" }];
  }
  const { connection, advice } = postgresBackend(settings.databaseUrl, settings);
  const client = new pg.Client({ ...connection, connectionTimeoutMillis: WAIT_MS, query_timeout: WAIT_MS });
  client.on("error", () => {});
  try {
    await client.connect();
    const askedAt = systemClock.wall();
    const { version, connections, encoding, creates, now } = (await client.query(FACTS)).rows[0];
    // The server read its clock at some time between the question and the answer.
    const aheadMs = Math.max(askedAt - now, 0) + Math.min(systemClock.wall() - now, 0);
    const wanted = settings.pgPoolBudget ?? settings.pgPoolSize;
    const fault = encodingFault(encoding);
    return [
      ok(`Postgres ${version} answers.`),
      ...(fault ? [fail(fault)] : []),
      ...(creates ? [] : [fail("This role cannot make Oxherd's schema. Grant it CREATE on the database.")]),
      ...(wanted < connections
        ? []
        : [fail(`Its max_connections is ${connections}. Lower OXHERD_PG_POOL_SIZE or OXHERD_PG_POOL_BUDGET.`)]),
      { ...clock(aheadMs), subject: "clock" },
    ];
  } catch (error) {
    return [fail(`${reasonOf(error)}. ${advice}`)];
  } finally {
    void client.end();
  }
}

function clock(aheadMs: number): Found {
  if (Math.abs(aheadMs) < SKEW_MS) return ok("It agrees with that of Postgres.");
  const gap = `${Math.round(Math.abs(aheadMs) / 1000)} s ${aheadMs > 0 ? "ahead of" : "behind"}`;
  return warn(`It is ${gap} that of Postgres. Turn on time synchronisation (NTP) on both machines.`);
}

async function nats(settings: Settings): Promise<Found[]> {
  const connection = await connectOnce(settings);
  const { version, jetstream } = connection.info ?? {};
  await connection.close();
  return [jetstream ? ok(`NATS ${version} answers, with JetStream.`) : fail("JetStream is off. Start NATS with -js.")];
}

async function reach(text: string): Promise<Found[]> {
  const url = URL.parse(text);
  if (!url) return [fail("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not a URL. Correct or unset it.")];
  const port = Number(url.port) || (DEFAULT_PORTS[url.protocol] ?? SOCKS_PORT);
  const socket = connect(port, url.hostname.replace(/^\[|]$/g, ""));
  socket.setTimeout(WAIT_MS, () => socket.destroy(new Error(`${url.host} does not answer`)));
  await once(socket, "connect").finally(() => socket.destroy());
  return [ok(`${url.host} takes connections.`)];
}

async function telegram(bot: ReturnType<typeof botsIn>[number], settings: Settings): Promise<Found[]> {
  const api = new BotApi(bot, WAIT_MS, systemClock);
  try {
    const { username } = await api.call("getMe", {});
    const { url } = await api.call("getWebhookInfo", {});
    if (!url || settings.telegramDeleteWebhook) return [ok(`${bot.account} is @${username}.`)];
    return [fail(`@${username} has a webhook, and so cannot poll. Set OXHERD_TELEGRAM_DELETE_WEBHOOK=true.`)];
  } finally {
    await api.close();
  }
}
