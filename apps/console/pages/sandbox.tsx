import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FleetDecision, History, SandboxOrder, SandboxView } from "#admin";
import { ask } from "../api.ts";
import { Card, Empty, Live } from "../parts/blocks.tsx";
import { Cast } from "../parts/cast.tsx";
import { ChatLine, type Line, plainText } from "../parts/chat-line.tsx";
import { showError } from "../parts/dialogs.tsx";
import { Icon } from "../parts/icon.tsx";
import { usePoll } from "../poll.ts";
import { language, useWords } from "../preferences.ts";

/** Most replies are there by then, well before the next poll. */
const SECOND_LOOK_MS = 120;
/** A line and the decision about it are dated by one clock, a moment apart. */
const SAME_MOMENT_MS = 100;

function decisionAbout({ sender, time }: Line, decisions: readonly FleetDecision[]): FleetDecision | undefined {
  const apart = (decision: FleetDecision) => Math.abs(decision.time - time);
  return decisions
    .filter((decision) => decision.kind === "message" && decision.user === sender && apart(decision) < SAME_MOMENT_MS)
    .sort((a, b) => apart(a) - apart(b))[0];
}

export function Sandbox() {
  const view = usePoll(() => ask<SandboxView>("sandbox", { type: "look", language: language.value }), 700);
  return <Live of={view}>{(scene) => <Stage scene={scene} refresh={view.refresh} />}</Live>;
}

function Stage({ scene, refresh }: { scene: SandboxView; refresh(): void }) {
  const t = useWords();
  const { group, members, commands } = scene;
  const people = members.filter(({ condition }) => !condition);
  const accounts = members.filter(({ condition }) => condition);
  const [speaker, setSpeaker] = useState("");
  const [place, setPlace] = useState("");
  const [draft, setDraft] = useState("");
  const [quoted, setQuoted] = useState<Line>();
  const input = useRef<HTMLInputElement>(null);
  const log = useRef<HTMLDivElement>(null);

  const from = (people.find(({ id }) => id === speaker) ?? people[0])?.id ?? "sandbox:";
  const to = accounts.find(({ id }) => id === place)?.id;
  const chat = to ? from.replace(":", ":private:") : group;
  const lines = scene.lines.filter((line) => line.chat === chat && line.account === (to ?? null));
  const history = usePoll(() => ask<History>(`history?chat=${chat}`), 1000, chat);
  const decisionOn = (line: Line) => decisionAbout(line, history.data?.decisions ?? []);

  const direct = (order: SandboxOrder) =>
    ask("sandbox", order).then(
      () => {
        refresh();
        for (const again of [refresh, history.refresh]) setTimeout(again, SECOND_LOOK_MS);
        return true;
      },
      (error) => {
        showError(error);
        return false;
      },
    );
  const say = async (text: string) => {
    setDraft("");
    setQuoted(undefined);
    const quotes = quoted?.chat === chat ? quoted.number : undefined;
    if (!(await direct({ type: "say", from, to, text, quotes, language: language.value }))) setDraft(text);
  };
  const write = (text: string) => {
    setDraft(text);
    input.current?.focus();
  };
  const nameOf = (id: string) => members.find((member) => member.id === id)?.name ?? id;
  const invocation = (usage: string) => usage.replace(/\s*[[<].*/, "");

  const newest = lines.at(-1);
  useLayoutEffect(() => {
    log.current?.scrollTo(0, log.current.scrollHeight);
  }, [newest?.number, newest && decisionOn(newest)?.verdict]);

  return (
    <div class="grid lopsided">
      <section class="card room">
        <header>
          <select aria-label={t.chat} value={place} onChange={(event) => setPlace(event.currentTarget.value)}>
            <option value="">{t.sandboxGroup}</option>
            {accounts.map(({ id, name }) => (
              <option key={id} value={id}>
                {t.privateWith(name)}
              </option>
            ))}
          </select>
          <code>{chat}</code>
          <button type="button" onClick={() => direct({ type: "reset" })}>
            {t.reset}
          </button>
        </header>
        <div class="log" role="log" ref={log}>
          {lines.length === 0 && (
            <Empty icon="sandbox" words={t.sayHello}>
              <div class="row">
                {commands
                  .filter(({ usage }) => !usage.includes("<"))
                  .slice(0, 4)
                  .map(({ usage }) => (
                    <button key={usage} type="button" onClick={() => say(invocation(usage))}>
                      <code>{invocation(usage)}</code>
                    </button>
                  ))}
              </div>
            </Empty>
          )}
          {lines.map((line) => (
            <ChatLine
              key={`${line.number} ${line.time}`}
              line={line}
              own={line.sender === from}
              byAccount={accounts.some(({ id }) => id === line.sender)}
              quoted={lines.find(({ number }) => number === line.quotes)}
              decision={decisionOn(line)}
              nameOf={nameOf}
              onPress={(text) => direct({ type: "press", from, line: line.number, text, language: language.value })}
              onQuote={() => {
                setQuoted(line);
                write(draft);
              }}
            />
          ))}
        </div>
        {quoted && (
          <div class="quoting">
            <span>
              {quoted.name}: {plainText(quoted)}
            </span>
            <button type="button" class="quiet" aria-label={t.cancel} onClick={() => setQuoted(undefined)}>
              <Icon name="close" />
            </button>
          </div>
        )}
        <form
          onSubmit={(event) => {
            event.preventDefault();
            if (draft.trim()) void say(draft);
          }}
        >
          <select aria-label={t.speakAs} value={from} onChange={(event) => setSpeaker(event.currentTarget.value)}>
            {people.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
          <input
            ref={input}
            aria-label={t.message}
            placeholder={t.messageHint}
            maxLength={2000}
            value={draft}
            onInput={(event) => setDraft(event.currentTarget.value)}
          />
          <button type="submit" class="primary">
            {t.send}
          </button>
        </form>
      </section>
      <div class="stack">
        <Cast members={members} direct={direct} onMention={(name) => write(`${draft}@${name} `)} />
        <Card title={t.commands}>
          {commands.length === 0 && <p class="empty">{t.noCommands}</p>}
          <ul class="commands">
            {commands.map(({ usage, description }, index) => (
              <li key={index}>
                <button type="button" class="quiet" onClick={() => write(`${invocation(usage)} `)}>
                  <code>{usage}</code>
                  <small>{description}</small>
                </button>
              </li>
            ))}
          </ul>
        </Card>
      </div>
    </div>
  );
}
