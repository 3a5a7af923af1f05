import { useState } from "preact/hooks";
import type { AccountRow, Command } from "#admin";
import { ask } from "../api.ts";
import { count } from "../format.ts";
import { Badge, Empty, Live } from "../parts/blocks.tsx";
import { question, steer } from "../parts/dialogs.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { usePoll } from "../poll.ts";
import { useWords } from "../preferences.ts";
import type { PageProps } from "../shell.tsx";

export function Accounts({ fleet }: PageProps) {
  const t = useWords();
  const accounts = usePoll(() => ask<AccountRow[]>("accounts"), 3000);
  const [search, setSearch] = useState("");
  const [shard, setShard] = useState("");
  const [onlyOffline, setOnlyOffline] = useState(false);
  const open = fleet.workers.filter(({ state }) => state === "up").map((worker) => worker.shard);
  const run = (command: Command) => steer(command, t).then(accounts.refresh);

  const actions = ({ account, shard: at, pin }: AccountRow) => {
    const choice = { label: t.toShard, options: open.filter((other) => other !== at) };
    const onYes = (to: string) => run({ type: "move", account, shard: to });
    const move = () => question.set({ words: t.askMove(account), action: t.move, choice, onYes });
    return (
      <>
        <button type="button" disabled={choice.options.length === 0} onClick={move}>
          {t.move}
        </button>
        <button type="button" onClick={() => run({ type: pin ? "unpin" : "pin", account })}>
          {pin ? t.unpin : t.pin}
        </button>
      </>
    );
  };
  const columns: Column<AccountRow>[] = [
    { title: t.account, cell: ({ account }) => <code>{account}</code> },
    {
      title: t.status,
      cell: ({ online }) => <Badge tone={online ? "good" : "bad"}>{t.conditions[online ? "online" : "offline"]}</Badge>,
      by: ({ online }) => Number(!online),
    },
    {
      title: t.shard,
      cell: (row) => (
        <span>
          {row.shard ?? "–"} {row.pin && <Badge>{t.pinnedTo(row.pin)}</Badge>}
        </span>
      ),
    },
    { title: t.groups, kind: "number", cell: ({ groups }) => count(groups), by: ({ groups }) => groups },
  ];
  if (fleet.hubs.length > 0) columns.push({ title: t.actions, kind: "actions", cell: actions });

  const list = (all: AccountRow[]) => {
    if (all.length === 0) {
      return (
        <Empty icon="accounts" words={t.noAccounts}>
          <a href="#/sandbox">{t.trySandbox}</a>
        </Empty>
      );
    }
    const shards = [...new Set(all.flatMap((row) => row.shard ?? []))].sort();
    const rows = all.filter(
      (row) => row.account.includes(search.trim()) && (!shard || row.shard === shard) && !(onlyOffline && row.online),
    );
    return (
      <>
        <div class="row filters">
          <input
            type="search"
            aria-label={t.findAccount}
            placeholder={t.findAccount}
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
          <select aria-label={t.shard} value={shard} onChange={(event) => setShard(event.currentTarget.value)}>
            <option value="">{t.allShards}</option>
            {shards.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <label class="check">
            <input type="checkbox" checked={onlyOffline} onChange={() => setOnlyOffline(!onlyOffline)} />
            {t.onlyOffline}
          </label>
          <small>{t.onlineOf(count(all.filter(({ online }) => online).length), count(all.length))}</small>
        </div>
        {rows.length > 0 ? (
          <Table columns={columns} rows={rows} keyOf={({ account }) => account} />
        ) : (
          <p class="empty">{t.nothingFits}</p>
        )}
      </>
    );
  };
  return (
    <div class="card">
      <Live of={accounts}>{list}</Live>
    </div>
  );
}
