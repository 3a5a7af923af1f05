import { z } from "zod";
import { type ChatId, isGroup, nativeId, platformOf, type UserId, userId, withoutTopic } from "#chat";
import {
  builtIn,
  Catalog,
  canonicalTag,
  type Language,
  type LanguageSettings,
  languageOf,
  type Translator,
} from "#i18n";
import { RUNTIME } from "#menus";
import { type Instruments, throttle } from "#telemetry";
import type { Cancel } from "#time";
import type { Actor } from "./context-api.ts";
import { State, type StateOwner } from "./state.ts";

/** Whom a text is for. */
export interface Audience {
  readonly person?: UserId | undefined;
  readonly chat?: ChatId | undefined;
  /** For when neither has chosen one. In a handler it is that of the sender's app. */
  readonly language?: string | undefined;
}

const choice = z.string().optional().catch(undefined);
const OF_PERSON = new State(RUNTIME, "person", choice, "language");
const OF_GROUP = new State(RUNTIME, "chat", choice, "language");

/** The loaded plugins' messages, and who has chosen which language. */
export class Languages {
  readonly #catalogs = new Map<string, Catalog>();
  readonly #default: string;
  readonly #instruments: Instruments;
  readonly #mayLog: (key: string) => boolean;
  #choices = 0;

  constructor({ defaultLanguage }: LanguageSettings, instruments: Instruments) {
    this.#default = defaultLanguage;
    this.#instruments = instruments;
    this.#mayLog = throttle(instruments.clock, 60_000);
  }

  load(plugin: string, folder: string | URL): Cancel {
    this.#catalogs.set(plugin, new Catalog(folder, builtIn()));
    return () => void this.#catalogs.delete(plugin);
  }

  offered(): Language[] {
    const codes = new Set([builtIn(), ...this.#catalogs.values()].flatMap(({ languages }) => languages));
    return [...codes].sort().map(languageOf);
  }

  /** A plugin with locales gives an id where one without gives text. */
  demandMessage(plugin: string, id: string): void {
    this.#catalogs.get(plugin)?.demand(id);
  }

  translator(plugin: string, preferred: readonly (string | undefined)[] = []): Translator {
    const codes = [...preferred, this.#default].flatMap((code) => (code && canonicalTag(code)) || []);
    return (this.#catalogs.get(plugin) ?? builtIn()).translator([...new Set(codes)]);
  }

  async translatorFor(plugin: string, audience: Audience, actor: Pick<Actor, "get">): Promise<Translator> {
    // An answer in the wrong language is better than none.
    const stored = await Promise.all(choicesOf(audience).map((key) => actor.get(...key))).catch((err) => {
      this.#instruments.metrics.dropped("language_unknown").add();
      if (this.#mayLog("read")) this.#instruments.log.warn({ err }, "Chosen languages cannot be read, and are ignored");
      return [];
    });
    return this.translator(plugin, [...stored, audience.language]);
  }

  /** For work that is soon over: it asks `read` once, and again only after someone has chosen in this process. */
  remembering(read: () => Promise<Translator>): () => Promise<Translator> {
    let known: { readonly at: number; readonly translator: Promise<Translator> } | undefined;
    return () => {
      if (known?.at !== this.#choices) known = { at: this.#choices, translator: read() };
      return known.translator;
    };
  }

  async choose(
    language: string | undefined,
    audience: Audience,
    actor: Pick<Actor, "update" | "clear">,
  ): Promise<void> {
    const [state, owner] = choicesOf(audience)[0] ?? [];
    if (!state) throw new TypeError("Outside a handler, say whose language it is: { person } or { chat }.");
    const code = language === undefined ? undefined : canonicalTag(language);
    if (language !== undefined && !code) {
      throw new TypeError(`${JSON.stringify(language)} is not a language code such as en, zh or pt-BR.`);
    }
    await (code ? actor.update(state, () => code, owner) : actor.clear(state, owner));
    this.#choices++;
  }
}

/** Where their choices are stored, the weightiest first. A private chat's is its person's, and a topic's its group's. */
function choicesOf({ person: given, chat }: Audience): [State<string | undefined>, StateOwner][] {
  const person = given ?? (chat && !isGroup(chat) ? userId(platformOf(chat), nativeId(chat)) : undefined);
  const choices: ReturnType<typeof choicesOf> = person ? [[OF_PERSON, { person }]] : [];
  return chat && isGroup(chat) ? [...choices, [OF_GROUP, { chat: withoutTopic(chat) }]] : choices;
}
