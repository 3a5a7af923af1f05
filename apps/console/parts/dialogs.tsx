import { useLayoutEffect, useRef } from "preact/hooks";
import type { Command } from "#admin";
import { stepsOf } from "../api.ts";
import { useWords } from "../preferences.ts";
import { Store, useStore } from "../store.ts";
import type { Words } from "../words/en.ts";
import type { Tone } from "./blocks.tsx";
import { Icon } from "./icon.tsx";

interface Question {
  /** The title, and what will happen. */
  readonly words: readonly string[];
  readonly action: string;
  readonly dangerous?: boolean;
  readonly choice?: { readonly label: string; readonly options: readonly string[] };
  onYes(chosen: string): void;
}

export const question = new Store<Question | undefined>(undefined);
export const toast = new Store<{ text: string; tone: Tone } | undefined>(undefined);

const GOOD_NEWS_MS = 6000;

export const showError = ({ message }: Error) => toast.set({ text: message, tone: "bad" });

/** Runs a command, with its progress in the toast. */
export async function steer(command: Command, t: Words): Promise<void> {
  toast.set({ text: t.working, tone: "plain" });
  try {
    for await (const step of stepsOf(command)) {
      if ("message" in step) return toast.set({ text: step.message, tone: step.type === "done" ? "good" : "bad" });
      toast.set({ text: t.moving(step.move.account, step.move.to, step.number, step.of), tone: "plain" });
    }
    toast.set({ text: t.cutShort, tone: "bad" });
  } catch (error) {
    showError(error as Error);
  }
}

export function Confirmation() {
  const t = useWords();
  const asked = useStore(question);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    if (asked) dialog.current?.showModal();
  }, [asked]);
  if (!asked) return null;
  return (
    <dialog ref={dialog} aria-labelledby="question" onClose={() => question.value === asked && question.set(undefined)}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          asked.onYes(String(new FormData(event.currentTarget).get("choice")));
          dialog.current?.close();
        }}
      >
        <h2 id="question">{asked.words[0]}</h2>
        <p>{asked.words[1]}</p>
        {asked.choice && (
          <label>
            {asked.choice.label}
            <select name="choice">
              {asked.choice.options.map((option) => (
                <option key={option}>{option}</option>
              ))}
            </select>
          </label>
        )}
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>
            {t.cancel}
          </button>
          <button type="submit" class={asked.dangerous ? "danger" : "primary"}>
            {asked.action}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

export function Toast() {
  const t = useWords();
  const shown = useStore(toast);
  useLayoutEffect(() => {
    const timer = shown?.tone === "good" ? setTimeout(() => toast.set(undefined), GOOD_NEWS_MS) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div role="status">
      {shown && (
        <div class={`toast ${shown.tone}`}>
          {shown.text}
          <button type="button" class="quiet" aria-label={t.close} onClick={() => toast.set(undefined)}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
