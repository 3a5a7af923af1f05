import type { AccountRow } from "#admin";
import { AdminClient, type AdminOptions } from "./admin-client.ts";
import { json, table } from "./terminal.ts";

export async function accountsList(options: AdminOptions & { json?: boolean }): Promise<void> {
  const accounts = await (await AdminClient.open(options)).read<AccountRow[]>("accounts");
  if (options.json) return console.log(json(accounts));
  if (accounts.length === 0) return console.log("No account has connected yet.");
  const rows = accounts.map(({ account, online, shard, pin, groups }) => [
    account,
    online ? "online" : "offline",
    shard ?? "-",
    pin ?? "-",
    groups,
  ]);
  console.log(table([["ACCOUNT", "STATE", "SHARD", "PIN", "GROUPS"], ...rows]));
}
