import type { SandboxOrder, SandboxView } from "#admin";
import { useWords } from "../preferences.ts";
import { Badge, Card } from "./blocks.tsx";
import { Avatar } from "./chat-line.tsx";

const ROLES = ["owner", "admin", "member"] as const;
const CONDITIONS = ["online", "deaf", "offline"] as const;

interface Props {
  readonly members: SandboxView["members"];
  direct(order: SandboxOrder): unknown;
  onMention(name: string): void;
}

/** The sandbox's members, and what can be done to them. */
export function Cast({ members, direct, onMention }: Props) {
  const t = useWords();
  const accountsFirst = members.toSorted((a, b) => Number(!a.condition) - Number(!b.condition));
  return (
    <Card title={t.members}>
      <small>{t.membersNote}</small>
      <ul class="cast">
        {accountsFirst.map(({ id, name, role, muted, condition, responder }) => (
          <li key={id} aria-label={name}>
            <button type="button" class="quiet" title={t.mention(name)} onClick={() => onMention(name)}>
              <Avatar name={name} byAccount={condition !== null} />
              <span>{name}</span>
            </button>
            {responder && !muted && condition === "online" && <Badge tone="good">{t.responder}</Badge>}
            <span class="controls">
              {condition && (
                <Choice
                  label={t.status}
                  value={condition}
                  options={CONDITIONS}
                  words={t.conditions}
                  onChoose={(chosen) => direct({ type: "condition", account: id, condition: chosen })}
                />
              )}
              {role ? (
                <>
                  <Choice
                    label={t.role}
                    value={role}
                    options={ROLES}
                    words={t.roles}
                    onChoose={(chosen) => direct({ type: "role", user: id, role: chosen })}
                  />
                  <button
                    type="button"
                    aria-pressed={muted}
                    onClick={() => direct({ type: "mute", user: id, on: !muted })}
                  >
                    {t.mute}
                  </button>
                </>
              ) : (
                <Badge>{t.grounds.not_member}</Badge>
              )}
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Choice<T extends string>(props: {
  label: string;
  value: T;
  options: readonly T[];
  words: Record<T, string>;
  onChoose(chosen: T): void;
}) {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={(event) => props.onChoose(event.currentTarget.value as T)}
    >
      {props.options.map((option) => (
        <option key={option} value={option}>
          {props.words[option]}
        </option>
      ))}
    </select>
  );
}
