import type { AccessRule } from "#access";
import { ask } from "../api.ts";
import { usePoll } from "../poll.ts";
import { useWords } from "../preferences.ts";
import { Badge, Card, Live } from "./blocks.tsx";
import { showError, toast } from "./dialogs.tsx";
import { type Column, Table } from "./table.tsx";

type Toggle = AccessRule & { type: "plugin" };

const placeOf = ({ chat, account }: Toggle) => chat ?? account;

/** The rules that turn plugins on and off, and a form for another. */
export function Toggles({ plugins }: { plugins: readonly string[] }) {
  const { toggles: words, plugin, actions } = useWords();
  const view = usePoll(() => ask<{ rules: AccessRule[] }>("access"), 3000);

  const change = (action: "add" | "remove", rule: object) =>
    ask(`access/${action}`, rule)
      .then(() => toast.set({ text: words.saved, tone: "good" }), showError)
      .then(view.refresh);
  const submit = (form: HTMLFormElement) => {
    const fields = new FormData(form);
    const place = String(fields.get("place")).trim();
    const where = place === "" ? {} : /:(group|private):/.test(place) ? { chat: place } : { account: place };
    return change("add", { type: "plugin", plugin: fields.get("plugin"), on: fields.get("on") === "on", ...where });
  };

  const columns: Column<Toggle>[] = [
    { title: plugin, cell: (rule) => <strong>{rule.plugin}</strong> },
    { title: words.place, kind: "wide", cell: (rule) => placeOf(rule) ?? words.everywhere },
    { title: words.state, cell: ({ on }) => <Badge tone={on ? "good" : "warn"}>{on ? words.on : words.off}</Badge> },
    {
      title: actions,
      kind: "actions",
      cell: (rule) => (
        <button type="button" onClick={() => change("remove", rule)}>
          {words.remove}
        </button>
      ),
    },
  ];
  const list = ({ rules }: { rules: AccessRule[] }) => {
    const rows = rules.filter((rule) => rule.type === "plugin");
    if (rows.length === 0) return <p class="empty">{words.none}</p>;
    return <Table columns={columns} rows={rows} keyOf={(rule) => `${rule.plugin} ${placeOf(rule)}`} />;
  };

  return (
    <Card title={words.title}>
      <form
        class="row filters"
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <select name="plugin" aria-label={plugin} required>
          {plugins.toSorted().map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <select name="on" aria-label={words.state}>
          <option value="off">{words.off}</option>
          <option value="on">{words.on}</option>
        </select>
        <input name="place" aria-label={words.place} placeholder="qq:group:678, qq:10001" />
        <button type="submit" class="primary">
          {words.save}
        </button>
      </form>
      <Live of={view}>{list}</Live>
      <small>{words.note}</small>
    </Card>
  );
}
