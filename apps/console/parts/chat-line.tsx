import { useEffect, useState } from "preact/hooks";
import type { FleetDecision, SandboxView } from "#admin";
import { picture } from "../api.ts";
import { clock } from "../format.ts";
import { useWords } from "../preferences.ts";
import { Steps, Verdict } from "./decision.tsx";
import { Icon } from "./icon.tsx";

export type Line = SandboxView["lines"][number];

export const plainText = ({ parts }: Line): string => parts.map((part) => ("text" in part ? part.text : "")).join("");

export function Avatar({ name, byAccount }: { name: string; byAccount: boolean }) {
  return (
    <span class={byAccount ? "avatar account" : "avatar"} aria-hidden="true">
      {[...name][0]}
    </span>
  );
}

interface Props {
  readonly line: Line;
  readonly own: boolean;
  readonly byAccount: boolean;
  readonly quoted: Line | undefined;
  readonly decision: FleetDecision | undefined;
  nameOf(id: string): string;
  onPress(text: string): void;
  onQuote(): void;
}

export function ChatLine({ line, own, byAccount, quoted, decision, nameOf, onPress, onQuote }: Props) {
  const t = useWords();
  return (
    <article class={own ? "line own" : "line"}>
      <Avatar name={line.name} byAccount={byAccount} />
      <div>
        <header>
          <b>{line.name}</b>
          <time>{clock(line.time)}</time>
          <button type="button" class="quiet" title={t.quote} aria-label={t.quote} onClick={onQuote}>
            <Icon name="quote" />
          </button>
        </header>
        <div class="bubble">
          {quoted && (
            <blockquote>
              {quoted.name}: {plainText(quoted)}
            </blockquote>
          )}
          {line.recalled && <i>{t.recalled}</i>}
          {line.parts.map((part, index) => (
            <Part key={index} part={part} line={line.number} onPress={onPress} />
          ))}
        </div>
        {line.reactions.length > 0 && <span class="badge">{line.reactions.join(" ")}</span>}
        {decision && (
          <details>
            <summary title={t.showSteps}>
              <Verdict of={decision} />
            </summary>
            <Steps of={decision} nameOf={nameOf} />
          </details>
        )}
      </div>
    </article>
  );
}

function Part({ part, line, onPress }: { part: Line["parts"][number]; line: number } & Pick<Props, "onPress">) {
  switch (part.type) {
    case "text":
      return <span>{part.text}</span>;
    case "mention":
      return <mark>@{part.text}</mark>;
    case "image":
      return <Picture path={`sandbox/media/${line}/${part.segment}`} />;
    case "other":
      return <code>[{`${part.kind} ${part.text}`.trim()}]</code>;
    case "buttons":
      return (
        <div class="buttons">
          {part.rows.map((row, down) => (
            <div key={down}>
              {row.map(({ label, text }, across) => (
                <button key={across} type="button" disabled={text === null} onClick={() => text && onPress(text)}>
                  {label}
                </button>
              ))}
            </div>
          ))}
        </div>
      );
  }
}

function Picture({ path }: { path: string }) {
  const t = useWords();
  const [source, setSource] = useState<string>();
  useEffect(() => void picture(path).then(setSource, () => setSource(undefined)), [path]);
  return source ? <img src={source} alt={t.picture} /> : <code>[{t.picture}]</code>;
}
