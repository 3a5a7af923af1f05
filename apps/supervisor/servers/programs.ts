import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join, resolve } from "node:path";

const PORTS = { from: 10_000, below: 32_768 };
const MAX_PORT_TRIES = 100;

export interface Program {
  /** The executable's name. */
  readonly name: string;
  /** The Debian or Ubuntu package that brings it. */
  readonly aptPackage: string;
  /** Where packages put it, off the PATH, under the file system's `root`. */
  foldersUnder(root: string): string[];
}

/** A folder that holds a program, and the environment to run it in. */
export interface Installation {
  readonly folder: string;
  readonly env: NodeJS.ProcessEnv;
}

const EXE = process.platform === "win32" ? ".exe" : "";

export const holds = (folder: string, program: Program) => existsSync(join(folder, program.name + EXE));

/** Every installation of a program, those on the PATH first. */
export function installationsOf(program: Program, env: NodeJS.ProcessEnv): Installation[] {
  const path = (env.PATH ?? env.Path ?? "").split(delimiter).filter(Boolean);
  // A server has no use for the fleet's tokens, and may run as another user.
  const withoutSettings = Object.fromEntries(Object.entries(env).filter(([name]) => !/^(OXHERD_|PG)/.test(name)));
  return [...path, ...program.foldersUnder("/")]
    .filter((folder) => holds(folder, program))
    .map((folder) => ({ folder: resolve(folder), env: withoutSettings }));
}

/** The highest version first. */
export function subfolders(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !entry.isFile())
    .map((entry) => join(folder, entry.name))
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
}

/** A port that stays free while its server starts or restarts: the system gives other sockets only higher ones. */
export async function freePort(): Promise<number> {
  for (let tries = 1; ; tries++) {
    const port = randomInt(PORTS.from, PORTS.below);
    const server = createServer();
    try {
      await once(server.listen(port, "127.0.0.1"), "listening");
      await once(server.close(), "close");
      return port;
    } catch (cause) {
      if (tries === MAX_PORT_TRIES) throw new Error(`No port of ${tries} on 127.0.0.1 could be opened.`, { cause });
    }
  }
}
