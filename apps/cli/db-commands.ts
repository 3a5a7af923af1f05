import type { Command } from "commander";

export function addDbCommands(program: Command): void {
  const db = program.command("db").description("export and import all of the fleet's data");
  const command = (usage: string, description: string) =>
    db
      .command(usage)
      .description(description)
      .option("--embedded", "use the embedded database, even if OXHERD_DATABASE_URL is set")
      .option("--cluster", "use the Postgres that `oxherd cluster` keeps in the data folder");

  command("export <file>", "write the database to one file, also while the fleet runs")
    .option("--force", "overwrite the file")
    .action(async (file, options) => (await import("./db.ts")).dbExport(file, { ...program.opts(), ...options }));

  command("import <file>", "fill the database from an export or a snapshot, with the fleet stopped")
    .option("--replace", "replace everything that the database holds")
    .action(async (file, options) => (await import("./db.ts")).dbImport(file, { ...program.opts(), ...options }));
}
