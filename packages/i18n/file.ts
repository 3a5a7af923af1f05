import { FluentBundle, FluentResource } from "@fluent/bundle";
import {
  type FunctionReference,
  Junk,
  Message,
  type MessageReference,
  type Pattern,
  parse,
  Term,
  type TermReference,
  type VariableReference,
  Visitor,
} from "@fluent/syntax";
import { readText } from "./text.ts";

/** One language's messages, all of them sound. */
export interface LanguageFile {
  readonly path: string;
  readonly language: string;
  readonly bundle: FluentBundle;
  /** Of messages, and of their attributes as `message.attribute`. */
  readonly ids: ReadonlySet<string>;
  /** Each with the place where it is first used. */
  readonly variables: ReadonlyMap<string, string>;
}

const FUNCTIONS = ["NUMBER", "DATETIME"];
/** What a web page or a Chinese keyboard puts in place of a space or a sign. */
const LOOKALIKE = /[\u00a0\u3000\uff01-\uff5e]/;

/** Fluent's runtime skips what it cannot read, in silence. So the file goes through its strict parser first. */
export function readLanguageFile(path: string, language: string): LanguageFile {
  const source = sourceOf(path);
  // Offsets only rise, so each line is counted once.
  let [line, counted] = [1, 0];
  const placeOf = (offset = counted) => {
    line += source.slice(counted, offset).split("\n").length - 1;
    counted = offset;
    return `${path}:${line}`;
  };

  const definitions = new Map<string, Definition>();
  for (const entry of parse(source, { withSpans: true }).body) {
    if (entry instanceof Junk) {
      const [note] = entry.annotations;
      const hint = LOOKALIKE.test(source.charAt(note?.span?.start ?? 0))
        ? "There is a no-break space or a full-width sign there. Type the plain one."
        : "A message is `id = text`, with its further lines indented.";
      throw new SyntaxError(`${placeOf(note?.span?.start)}: ${note?.message}. ${hint}`);
    }
    if (!(entry instanceof Message || entry instanceof Term)) continue;
    const name = entry instanceof Term ? `-${entry.id.name}` : entry.id.name;
    for (const part of [entry, ...entry.attributes]) {
      const id = part === entry ? name : `${name}.${part.id.name}`;
      const place = placeOf(part.id.span?.start);
      if (definitions.has(id)) throw new Error(`${place}: "${id}" is defined twice.`);
      if (part.value) definitions.set(id, new Definition(place, part.value));
    }
  }
  checkReferences(definitions);

  const variables = new Map<string, string>();
  // A term's variables come from the messages that use it, not from code.
  const messages = [...definitions].filter(([id]) => !id.startsWith("-"));
  for (const [, { place, variables: names }] of messages.toReversed())
    for (const name of names) variables.set(name, place);

  // Isolation marks would show in some clients, and break commands that people copy.
  const bundle = new FluentBundle(language, { useIsolating: false });
  const [clash] = bundle.addResource(new FluentResource(source));
  if (clash) throw new Error(`${path}: ${clash.message}`);
  return { path, language, bundle, ids: new Set(messages.map(([id]) => id)), variables };
}

function sourceOf(path: string): string {
  // Fluent knows only spaces as blanks.
  return readText(path)
    .replace(/\r\n?/g, "\n")
    .replace(/(?<![ \t])[ \t]+$/gm, "")
    .replace(/^[ \t]+/gm, (indent) => indent.replaceAll("\t", "    "))
    .replaceAll("\t", " ");
}

/** What one message, term or attribute uses. */
class Definition extends Visitor {
  readonly place: string;
  readonly references: string[] = [];
  readonly functions: string[] = [];
  readonly variables: string[] = [];

  constructor(place: string, pattern: Pattern) {
    super();
    this.place = place;
    this.visit(pattern);
  }

  override visitMessageReference({ id, attribute }: MessageReference): void {
    this.references.push(attribute ? `${id.name}.${attribute.name}` : id.name);
  }

  override visitTermReference({ id, attribute }: TermReference): void {
    this.references.push(attribute ? `-${id.name}.${attribute.name}` : `-${id.name}`);
  }

  override visitFunctionReference(call: FunctionReference): void {
    this.functions.push(call.id.name);
    this.visit(call.arguments);
  }

  override visitVariableReference({ id }: VariableReference): void {
    this.variables.push(id.name);
  }
}

function checkReferences(definitions: ReadonlyMap<string, Definition>): void {
  const sound = new Set<string>();
  const check = (id: string, { place, references, functions }: Definition, above: readonly string[]) => {
    if (sound.has(id)) return;
    if (above.includes(id)) throw new Error(`${place}: "${id}" contains itself: ${[...above, id].join(" → ")}.`);
    const unknown = functions.find((name) => !FUNCTIONS.includes(name));
    if (unknown) throw new Error(`${place}: There is no function ${unknown}. Use ${FUNCTIONS.join(" or ")}.`);
    for (const reference of references) {
      const used = definitions.get(reference);
      if (!used) throw new Error(`${place}: "${reference}" is not in this file. A variable is written with a $.`);
      check(reference, used, [...above, id]);
    }
    sound.add(id);
  };
  for (const [id, definition] of definitions) check(id, definition, []);
}
