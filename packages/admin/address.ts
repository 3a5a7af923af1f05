import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import type { AdminSettings } from "./settings.ts";

type Where = Pick<AdminSettings, "adminHost" | "adminPort"> & { readonly port: number; readonly dataDir: string };

export const isWildcard = (host: string): boolean => host === "0.0.0.0" || host === "::";

/** How this machine dials one of its own listeners. */
export function authority(host: string, port: number): string {
  if (isWildcard(host)) return `127.0.0.1:${port}`;
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}

/** The admin port of one process or a hub. */
export const adminPortOf = ({ adminPort, port }: Where): number => adminPort ?? (port && port + 1);

const fileIn = (dataDir: string) => join(dataDir, "admin-url");

const noted = async (dataDir: string) => (existsSync(fileIn(dataDir)) ? readFile(fileIn(dataDir), "utf8") : undefined);

/** Leaves the address in the data folder for the CLI, until the result is called. */
export async function noteAdminUrl({ dataDir, adminHost }: Where, port: number): Promise<() => Promise<void>> {
  const url = `http://${authority(adminHost, port)}`;
  await mkdir(dataDir, { recursive: true });
  await writeFile(fileIn(dataDir), url);
  return async () => {
    // A second hub may have put its own there.
    if ((await noted(dataDir)) === url) await rm(fileIn(dataDir), { force: true });
  };
}

/** Where the admin API of these settings is. Undefined if it takes any free port and has not noted one. */
export async function findAdminUrl(settings: Where): Promise<string | undefined> {
  const port = adminPortOf(settings);
  const set = port === 0 ? undefined : `http://${authority(settings.adminHost, port)}`;
  return settings.adminPort ? set : ((await noted(settings.dataDir)) ?? set);
}
