import type { ComponentChildren } from "preact";
import { Refusal } from "../api.ts";
import { clock } from "../format.ts";
import type { Polled } from "../poll.ts";
import { useWords } from "../preferences.ts";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "good" | "warn" | "bad" | "plain";

export function Card(props: { title: ComponentChildren; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card">
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** Only a picture of a figure that stands beside it. */
export function Bar({ share, tone = "plain" }: { share: number; tone?: Tone }) {
  return (
    <span class={`bar ${tone}`} aria-hidden="true">
      {share > 0 && <span style={{ width: `${Math.min(100, share * 100)}%` }} />}
    </span>
  );
}

export const toneOfUse = (share: number): Tone => (share >= 1 ? "bad" : share > 0.85 ? "warn" : "plain");

export function Facts({ items }: { items: readonly (readonly [label: string, value: ComponentChildren])[] }) {
  return (
    <dl class="facts">
      {items.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Empty(props: { icon: IconName; words: readonly string[]; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <strong>{props.words[0]}</strong>
      <p>{props.words[1]}</p>
      {props.children}
    </div>
  );
}

/** Draws what was polled, and says so when it is missing, old or incomplete. */
export function Live<T>({
  of: { data, error, at },
  children,
}: {
  of: Polled<T>;
  children(data: T): ComponentChildren;
}) {
  const t = useWords();
  const unanswered: readonly string[] = Object(data).unanswered ?? [];
  const refused = error instanceof Refusal;
  return (
    <>
      {error && (
        <p class={refused ? "notice bad" : "notice bad unreached"} role="alert">
          {refused ? error.message : t.noAnswer} {at && t.shownIsFrom(clock(at))}
        </p>
      )}
      {unanswered.length > 0 && <p class="notice warn">{t.unanswered(unanswered.join(", "))}</p>}
      {data === undefined ? !error && <p class="empty">{t.loading}</p> : children(data)}
    </>
  );
}
