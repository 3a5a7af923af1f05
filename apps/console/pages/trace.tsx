import { useState } from "preact/hooks";
import type { Explained, History } from "#admin";
import { ask } from "../api.ts";
import { Badge, Card, Empty, Live } from "../parts/blocks.tsx";
import { DecisionRow } from "../parts/decision.tsx";
import { showError } from "../parts/dialogs.tsx";
import { usePoll } from "../poll.ts";
import { useWords } from "../preferences.ts";

/** A form's fields that are filled in. A bare number is a QQ id. */
function fieldsOf(form: HTMLFormElement): Record<string, string> {
  const prefixes: Record<string, string> = { chat: "qq:group:", user: "qq:" };
  const fields = Array.from(new FormData(form), ([name, given]) => {
    const value = name in prefixes ? String(given).trim() : String(given);
    return [name, /^\d+$/.test(value) ? (prefixes[name] ?? "") + value : value];
  });
  return Object.fromEntries(fields.filter(([, value]) => value));
}

export function Trace() {
  return (
    <div class="grid lopsided">
      <Decisions />
      <Explain />
    </div>
  );
}

function Decisions() {
  const t = useWords();
  const [query, setQuery] = useState("");
  const [paused, setPaused] = useState(false);
  const load = async (shown?: History) => (paused && shown) || ask<History>(`history?${query}`);
  const history = usePoll(load, 1500, query);
  const filter = (form: HTMLFormElement) => setQuery(String(new URLSearchParams(fieldsOf(form))));
  return (
    <Card
      title={t.decisions}
      aside={
        <button type="button" onClick={() => setPaused(!paused)}>
          {paused ? t.resume : t.pause}
        </button>
      }
    >
      <form class="row filters" onChange={(event) => filter(event.currentTarget)}>
        <input name="chat" aria-label={t.chat} placeholder={`${t.chat}: qq:group:678`} />
        <input name="user" aria-label={t.sender} placeholder={`${t.sender}: qq:12345`} />
        <label class="check">
          <input name="chatter" type="checkbox" value="false" /> {t.hideChatter}
        </label>
      </form>
      <Live of={history}>
        {({ decisions }) =>
          decisions.length === 0 ? (
            <Empty icon="trace" words={t.noDecisions} />
          ) : (
            // A row that is opened to be read must not be pushed away by newer ones.
            <div onToggleCapture={(event) => Object(event.target).open && setPaused(true)}>
              {decisions.toReversed().map((decision) => (
                <DecisionRow key={decision.id} of={decision} />
              ))}
            </div>
          )
        }
      </Live>
    </Card>
  );
}

function Explain() {
  const t = useWords();
  const [explained, setExplained] = useState<Explained>();
  const explain = (form: HTMLFormElement) => {
    const { mention, ...fields } = fieldsOf(form);
    ask<Explained>("explain", { ...fields, mention: mention !== undefined }).then(setExplained, showError);
  };
  const near = explained?.matchers.filter(({ outcome }) => outcome !== "no_match") ?? [];
  const others = (explained?.matchers.length ?? 0) - near.length;
  return (
    <Card title={t.explain}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          explain(event.currentTarget);
        }}
      >
        <small>{t.explainNote}</small>
        <input name="text" aria-label={t.supposedText} placeholder="/roll 2d6" required />
        <input name="chat" aria-label={t.optionalChat} placeholder={t.optionalChat} />
        <div class="row">
          <label class="check">
            <input name="mention" type="checkbox" /> {t.withMention}
          </label>
          <button type="submit" class="primary">
            {t.explain}
          </button>
        </div>
      </form>
      {explained && (
        <ul class="explained" aria-live="polite">
          {near.map(({ matcher, outcome, why }, index) => (
            <li key={index}>
              <code>{matcher}</code>
              <Badge tone={outcome === "runs" ? "good" : "warn"}>{t.fits[outcome]}</Badge>
              <small lang="en">{why}</small>
            </li>
          ))}
          {explained.accounts.map(({ account, responder, silence }) => (
            <li key={account}>
              <code>{account}</code>
              <Badge tone={silence ? "warn" : "plain"}>
                {silence ? (t.grounds[silence] ?? silence) : responder ? t.responder : t.canSpeak}
              </Badge>
            </li>
          ))}
          <li>
            <small>{t.othersDoNotFit(others)}</small>
          </li>
        </ul>
      )}
    </Card>
  );
}
