import { execFileSync, type SpawnOptions, spawn } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync, statSync } from "node:fs";
import { chmod, chown, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { APART, endOf } from "../running.ts";
import { freePort, type Installation, type Program, subfolders } from "./programs.ts";
import { follow, type Server } from "./server.ts";

export const POSTGRES: Program = {
  name: "initdb",
  aptPackage: "postgresql",
  foldersUnder: (root) =>
    [
      ...subfolders(join(root, "usr/lib/postgresql")),
      ...subfolders(join(root, "usr")).filter((folder) => /pgsql-\d+$/.test(folder)),
      ...subfolders(join(root, "opt/homebrew/opt")).filter((folder) => /postgresql@\d+$/.test(folder)),
      ...subfolders(join(root, "Program Files/PostgreSQL")),
    ].map((version) => join(version, "bin")),
};

const NOBODY = 65_534;
const LEFTOVER_MS = 5000;
const LOOK_EVERY_MS = 50;

interface PostgresOptions {
  readonly home: string;
  readonly password: string;
  /** Off only for data that may be lost. */
  readonly durable?: boolean;
}

/** A Postgres that keeps its files in `home`, where they are made on first use. */
export async function preparePostgres(
  installations: readonly [Installation, ...Installation[]],
  { home, password, durable = true }: PostgresOptions,
): Promise<Server> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  const isNew = !existsSync(join(home, "data"));
  const { folder, env } = isNew ? installations[0] : ofSameMajor(installations, join(home, "data"));
  const owner = process.getuid?.() === 0 ? ownerUnderRoot(join(home, "data")) : undefined;
  // That user may be unable to enter the folders above, as in /root. It is handed `home` open, so they stay closed.
  const seenAs = (name: string) => (owner ? `/proc/self/fd/3/${name}` : join(home, name));
  if (owner) await chmod(home, 0o711);

  function run(program: string, args: string[]) {
    const opened = owner ? [openSync(home, "r")] : [];
    const options: SpawnOptions = { ...APART, ...owner, env, cwd: "/", stdio: ["ignore", "ignore", "pipe", ...opened] };
    try {
      return spawn(join(folder, program), args, options);
    } finally {
      for (const descriptor of opened) closeSync(descriptor);
    }
  }

  // The folder gets its name only when complete.
  async function create(): Promise<void> {
    const [draft, passwordFile] = [join(home, "data.new"), join(home, "first-password")];
    for (const path of [draft, passwordFile]) await rm(path, { recursive: true, force: true });
    await mkdir(draft, { mode: 0o700 });
    await writeFile(passwordFile, password, { mode: 0o600 });
    if (owner) for (const path of [draft, passwordFile]) await chown(path, owner.uid, owner.gid);
    const access = ["-U", "oxherd", "-A", "scram-sha-256", "--pwfile", seenAs("first-password")];
    const format = ["-E", "UTF8", "--no-locale", durable ? "--data-checksums" : "--no-sync"];
    const initdb = run("initdb", ["-D", seenAs("data.new"), ...access, ...format]);
    let complaints = "";
    initdb.stderr?.on("data", (text) => {
      complaints += text;
    });
    const how = await endOf(initdb);
    await rm(passwordFile);
    if (initdb.exitCode !== 0) {
      const who = owner ? ` It runs as user ${owner.uid}, who must be able to read ${folder}.` : "";
      throw new Error(`Cannot create a Postgres in ${home}: initdb ${how}.${who}\n${complaints}`.trim());
    }
    await rename(draft, join(home, "data"));
  }

  if (isNew) await create();
  else await outwaitLeftover(join(home, "data"));
  const port = await freePort();
  const settings = [`port=${port}`, "listen_addresses=127.0.0.1", "unix_socket_directories=", `fsync=${durable}`];
  // Whatever its own file says, the log must come here and in English, since it tells when the server is ready.
  const logging = ["logging_collector=off", "log_destination=stderr", "lc_messages=C", "log_line_prefix="];
  const args = ["-D", seenAs("data"), ...[...settings, ...logging].flatMap((setting) => ["-c", setting])];
  return {
    port,
    url: `postgres://oxherd:${password}@127.0.0.1:${port}/postgres`,
    outlastsFullDisk: true,
    launch(onLine) {
      const child = run("postgres", args);
      const askToStop = () => void child.kill("SIGINT");
      return { ...follow("Postgres", child, "ready to accept connections", onLine), killSignal: "SIGQUIT", askToStop };
    },
  };
}

/** The Postgres of a supervisor that was just killed may still be stopping. One that stays refuses the new one itself. */
async function outwaitLeftover(data: string): Promise<void> {
  for (let waited = 0; waited < LEFTOVER_MS; waited += LOOK_EVERY_MS) {
    try {
      process.kill(Number.parseInt(readFileSync(join(data, "postmaster.pid"), "utf8"), 10), 0);
    } catch {
      return;
    }
    await sleep(LOOK_EVERY_MS);
  }
}

/** A Postgres reads only the files of its own major version. */
function ofSameMajor(installations: readonly Installation[], data: string): Installation {
  const wanted = readFileSync(join(data, "PG_VERSION"), "utf8").trim();
  const majors = installations.map(
    ({ folder, env }) =>
      /\d+/.exec(execFileSync(join(folder, "initdb"), ["--version"], { env, encoding: "utf8" }))?.[0],
  );
  const found = installations[majors.indexOf(wanted)];
  if (found) return found;
  throw new Error(
    `The data in ${data} belongs to Postgres ${wanted}, and this machine has Postgres ${[...new Set(majors)].join(" and ")}. ` +
      `Install Postgres ${wanted} beside it. To change version, then run \`oxherd db export\`, move that folder away, ` +
      "and run `oxherd db import` on the new one.",
  );
}

/** Postgres refuses to run as root. Its files stay with the user that first had them. */
function ownerUnderRoot(data: string): { uid: number; gid: number } {
  if (process.platform !== "linux") throw new Error("Postgres does not run as root. Start Oxherd as an ordinary user.");
  const existing = statSync(data, { throwIfNoEntry: false });
  if (existing?.uid === 0) throw new Error(`Postgres cannot use files of root's. Run: chown -R postgres: ${data}`);
  if (existing) return { uid: existing.uid, gid: existing.gid };
  const [, uid = NOBODY, gid = NOBODY] =
    /^postgres:[^:]*:(\d+):(\d+):/m.exec(readFileSync("/etc/passwd", "utf8")) ?? [];
  return { uid: Number(uid), gid: Number(gid) };
}
