import { z } from "zod";
import { textOf, toSegments } from "#chat";
import { testInstruments } from "../../test/support/instruments.ts";
import { Dispatcher, dispatchSettings } from "./index.ts";

export const mention = (id) => ({ type: "mention", user: `qq:${id}` });
export const bot = mention(100);
export const alice = mention(201);
export const quote = { type: "quote", id: "9" };
export const picture = { type: "image", ref: "a.png" };

const copy = { account: bot.user, chat: "qq:group:1", user: "qq:200", time: 0, raw: {} };

export function message(content, fields = {}) {
  const segments = toSegments(content);
  const sender = { name: "Bob", role: "member" };
  return {
    ...copy,
    ...sender,
    kind: "message",
    id: "1",
    segments,
    text: textOf(segments),
    quotesFleet: false,
    ...fields,
  };
}

export const event = (kind, type) => ({ ...copy, kind, type });
export const command = (name, args?, aliases = []) => ({ kind: "command", name, aliases, args });

export function setUp(settings = {}) {
  const instruments = testInstruments();
  const dispatcher = new Dispatcher(z.object(dispatchSettings).parse(settings), instruments);
  const select = (content, fields?) => dispatcher.select(message(content, fields));
  return {
    ...instruments,
    dispatcher,
    select,
    add: (name, rule, options = {}) => dispatcher.add({ name, rule, priority: 0, block: false, hints: [], ...options }),
    names: (content, fields?) => select(content, fields).map(({ matcher }) => matcher.name),
    /** Each selected matcher's `rest`, by its name. */
    rests: (content, fields?) => Object.fromEntries(select(content, fields).map((s) => [s.matcher.name, s.rest])),
  };
}
