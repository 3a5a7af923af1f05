import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { holds, installationsOf, type Program, Reaper, subfolders } from "#supervisor";

export { freePort } from "#supervisor";

export const CACHE = fileURLToPath(new URL("../../.cache/programs", import.meta.url));

/**
 * The folder that holds a program, and the environment to run it in. One that is not installed is unpacked from the
 * distribution's packages into `.cache/`, which changes nothing in the system. Root may have to run it as a user who
 * cannot reach `.cache/`, and so gets a copy in `scratch`, if that is given.
 */
export function findProgram(program: Program, scratch?: string): { folder: string; env: NodeJS.ProcessEnv } {
  const [installed] = installationsOf(program, process.env);
  if (installed) return installed;

  let root = join(CACHE, program.aptPackage);
  try {
    if (!existsSync(root)) unpack(program.aptPackage, root);
    if (scratch && process.getuid?.() === 0) {
      chmodSync(scratch, 0o711);
      cpSync(root, (root = join(scratch, program.aptPackage)), { recursive: true, verbatimSymlinks: true });
    }
    const folder = program.foldersUnder(root).find((candidate) => holds(candidate, program));
    if (!folder) throw new Error(`${root} does not hold it.`);
    const libraries = ["usr/lib", "lib"].flatMap((lib) => subfolders(join(root, lib)));
    return { folder, env: { ...process.env, LD_LIBRARY_PATH: libraries.join(delimiter) } };
  } catch (cause) {
    throw new Error(
      `These tests need ${program.name}, which is not installed and could not be unpacked. ` +
        `Run "sudo apt-get install ${program.aptPackage}", or put ${program.name} on the PATH.`,
      { cause },
    );
  }
}

let reaper: Reaper | undefined;

/** Ends a server with this process. It is in a process group of its own, which Ctrl+C does not reach. */
export function reaped(run) {
  if (!reaper) {
    reaper = new Reaper();
    reaper.launch().child.unref();
  }
  return reaper.watch(run);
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
