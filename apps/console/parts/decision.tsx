import { useState } from "preact/hooks";
import type { FleetDecision } from "#admin";
import { clock, duration } from "../format.ts";
import { useWords } from "../preferences.ts";
import { Badge, type Tone } from "./blocks.tsx";

const TONES: Partial<Record<FleetDecision["verdict"], Tone>> = {
  replied: "good",
  outboxed: "good",
  relayed: "good",
  pending: "plain",
  no_matcher: "plain",
  silent: "plain",
  fleet_sender: "plain",
  failed: "bad",
  timed_out: "bad",
  shed: "bad",
  send_refused: "bad",
};

export function Verdict({ of: { verdict } }: { of: FleetDecision }) {
  return <Badge tone={TONES[verdict] ?? "warn"}>{useWords().verdicts[verdict]}</Badge>;
}

/** `nameOf` shows an account. */
export function Steps({ of, nameOf = (id) => id }: { of: FleetDecision; nameOf?(id: string): string }) {
  const t = useWords();
  return (
    <ol class="steps">
      {of.heardBy.length > 0 && (
        <li>
          <time />
          <span>{t.heardBy(of.heardBy.map(nameOf).join(", "))}</span>
        </li>
      )}
      {of.steps.map(({ type, atMs, who, why }, index) => (
        <li key={index} class={type}>
          <time>+{duration(atMs)}</time>
          <span>
            {t.steps[type]} {who && <code>{nameOf(who)}</code>} {why && <i>{t.grounds[why] ?? why}</i>}
          </span>
        </li>
      ))}
    </ol>
  );
}

export function DecisionRow({ of }: { of: FleetDecision }) {
  const t = useWords();
  const [open, setOpen] = useState(false);
  const matchers = of.steps.flatMap(({ type, who }) => (type === "selected" && who ? who : []));
  return (
    <details class="decision" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <time>{clock(of.time)}</time>
        <span class="where">
          <code>{of.chat}</code>
          <small>
            {[of.user, of.kind !== "message" && t.kinds[of.kind], of.shard, ...matchers].filter(Boolean).join(" · ")}
          </small>
        </span>
        <Verdict of={of} />
      </summary>
      {open && <Steps of={of} />}
    </details>
  );
}
