import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Program {
  /** The executable's name. */
  name: string;
  /** The Debian or Ubuntu package that brings it. */
  aptPackage: string;
  /** Where that package puts it, under `root`. */
  foldersUnder(root: string): string[];
}

const CACHE = fileURLToPath(new URL("../../.cache/programs", import.meta.url));
const EXE = process.platform === "win32" ? ".exe" : "";

/**
 * The folder that holds a program, and the environment to run it in. One that is not installed is unpacked from the
 * distribution's packages into `.cache/`, which changes nothing in the system.
 */
export function findProgram(program: Program): { folder: string; env: NodeJS.ProcessEnv; unpackedIn?: string } {
  const holdsIt = (folder) => existsSync(join(folder, program.name + EXE));
  const installed = [...(process.env.PATH ?? "").split(delimiter), ...program.foldersUnder("/")].find(holdsIt);
  if (installed) return { folder: installed, env: process.env };

  const root = join(CACHE, program.aptPackage);
  try {
    if (!existsSync(root)) unpack(program.aptPackage, root);
    const folder = program.foldersUnder(root).find(holdsIt);
    if (!folder) throw new Error(`${root} does not hold it.`);
    const libraries = ["usr/lib", "lib"].flatMap((lib) => subfolders(join(root, lib)));
    return { folder, env: { ...process.env, LD_LIBRARY_PATH: libraries.join(delimiter) }, unpackedIn: root };
  } catch (cause) {
    throw new Error(
      `These tests need ${program.name}, which is not installed and could not be unpacked. ` +
        `Run "sudo apt-get install ${program.aptPackage}", or put ${program.name} on the PATH.`,
      { cause },
    );
  }
}

export function subfolders(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => join(folder, entry.name));
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Unpacks whatever installing the package would add to this system, libraries included. */
function unpack(aptPackage: string, root: string): void {
  mkdirSync(CACHE, { recursive: true });
  const work = mkdtempSync(`${root}-`);
  const run = (command, ...args) =>
    execFileSync(command, args, { cwd: work, encoding: "utf8", stdio: "pipe", timeout: 300_000 });
  // Package lists of its own, since the system's may be empty or old, and updating those needs root.
  const apt = (...args) => run("apt-get", "-o", `Dir::State::Lists=${work}/lists`, "-o", `Dir::Cache=${work}`, ...args);
  try {
    mkdirSync(join(work, "lists/partial"), { recursive: true });
    apt("update");
    const plan = apt("install", "--simulate", "--no-install-recommends", aptPackage);
    apt("download", ...Array.from(plan.matchAll(/^Inst (\S+)/gm), ([, name]) => name));
    for (const file of readdirSync(work)) if (file.endsWith(".deb")) run("dpkg", "-x", file, "root");
    // Another test file may have finished the same work meanwhile.
    if (!existsSync(root)) renameSync(join(work, "root"), root);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
