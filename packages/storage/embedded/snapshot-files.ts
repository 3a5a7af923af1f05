import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

export type Occasion = "daily" | "migration";

interface Snapshot {
  readonly file: string;
  readonly at: number;
  readonly occasion: string;
}

const NAME = /^(.{10})T(\d\d)-(\d\d)-([\d.]+Z)-(daily|migration)\.oxherd$/;

export const snapshotFolder = (root: string) => join(root, "snapshots");

export function snapshotFile(root: string, at: number, occasion: Occasion): string {
  // Windows allows no colon in a name.
  return join(snapshotFolder(root), `${new Date(at).toISOString().replaceAll(":", "-")}-${occasion}.oxherd`);
}

/** The newest first. Files with other names are the user's. */
export function snapshotsIn(root: string): Snapshot[] {
  const folder = snapshotFolder(root);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => NAME.test(name)) : [];
  return names
    .map((name) => ({
      file: join(folder, name),
      at: Date.parse(name.replace(NAME, "$1T$2:$3:$4")),
      occasion: name.replace(NAME, "$5"),
    }))
    .sort((a, b) => b.at - a.at);
}
