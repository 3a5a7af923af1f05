import { arg, definePlugin, type PastMessage, z } from "#sdk";
import { complete, isOutage, type Turn } from "./ask-model.ts";
import { locales } from "./locales.ts";

const MAX_QUESTION = 4000;
const MAX_PAST_MESSAGE = 500;
const HISTORY_TIMEOUT_MS = 2000;
/** For the waits for lane slots, on top of the models' own time. */
const WAITING_MS = 15_000;

const endpoint = z.strictObject({
  baseUrl: z
    .url({ protocol: /^https?$/, error: "Give an http(s) URL, such as https://api.example.com/v1" })
    .refine((url) => !URL.parse(url)?.username && !URL.parse(url)?.password, "Put the key in apiKey, not in the URL"),
  // Checked here because `fetch` quotes a header that it refuses.
  apiKey: z
    .string()
    .trim()
    .regex(/^[!-~]*$/, "Use only visible ASCII characters")
    .optional(),
  model: z.string().min(1),
  params: z.record(z.string(), z.json()).default({}),
});

const askOptions = endpoint.extend({
  fallback: endpoint.partial({ baseUrl: true }).optional(),
  system: z
    .string()
    .default("You are a helpful member of a chat. Answer briefly, in plain text, in the asker's language."),
  history: z.int().min(0).max(99).default(20),
  timeoutSec: z.number().positive().max(600).default(30),
  cooldownSec: z.number().min(0).max(86_400).default(3),
  maxAnswerLength: z.int().min(1).default(2000),
});

const question = z.object({ text: z.string(), name: z.string(), id: z.string().optional() });

/** `/ask`, answered by a model behind an OpenAI-compatible endpoint. */
export const ask = definePlugin({
  name: "ask",
  locales,
  config: askOptions.shape,
  setup(plugin, options) {
    const { fallback, system, cooldownSec } = options;
    const timeout = options.timeoutSec * 1000;
    const deadline = HISTORY_TIMEOUT_MS + (fallback ? 2 : 1) * timeout + WAITING_MS;
    // The key goes only to the endpoint that it was given for.
    const spare = fallback && {
      ...fallback,
      baseUrl: fallback.baseUrl ?? options.baseUrl,
      apiKey: fallback.apiKey ?? (fallback.baseUrl === undefined ? options.apiKey : undefined),
    };
    const messages = options.history > 0 ? plugin.history() : undefined;

    const history = plugin.skill({
      name: "ask.history",
      version: "1.0.0",
      description: "What was said before the question",
      input: question,
      lane: "chat",
      timeout: HISTORY_TIMEOUT_MS,
      async run({ input, chat }) {
        if (!messages || !chat) return [];
        const past = await plugin.recent(messages, { key: chat });
        const asked = past.findLastIndex(({ id }) => id !== undefined && id === input.id);
        return past
          .slice(0, asked < 0 ? undefined : asked)
          .filter(({ text }) => text.trim())
          .slice(-options.history)
          .map(turnOf);
      },
    });

    const turnsFor = ({ name, text }: z.output<typeof question>, past: Turn[] = []): Turn[] => [
      { role: "system", content: system },
      ...past,
      said(name, text),
    ];

    const answer = plugin.skill({
      name: "ask.answer",
      version: "1.0.0",
      description: "The model's answer",
      input: question,
      output: z.string(),
      needs: { history: { skill: history, optional: true } },
      timeout,
      breaker: { when: isOutage },
      run: ({ input, needs, signal }) => complete(options, turnsFor(input, needs.history), signal),
      fallback: spare && (({ input, needs, signal }) => complete(spare, turnsFor(input, needs.history), signal)),
    });

    plugin.command(
      "ask",
      {
        aliases: ["提问"],
        args: { question: arg.rest().max(MAX_QUESTION) },
        description: "ask-description",
        // Elsewhere one person's commands go in order, and a slow answer would hold up their others.
        lane: "remote",
        timeout: deadline + WAITING_MS,
        cooldown: cooldownSec > 0 ? cooldownSec * 1000 : undefined,
      },
      async (ctx) => {
        const { name, id } = ctx.event;
        const text = await ctx.run(answer, { text: ctx.args.question, name, id }, { deadline }).then(
          (answer) => cut(answer, options.maxAnswerLength),
          // The engine has logged and counted why.
          async () => (await ctx.translator())("ask-unavailable"),
        );
        await ctx.reply(text, { quote: true });
      },
    );
  },
});

const said = (name: string, text: string): Turn => ({ role: "user", content: name ? `${name}: ${text}` : text });

function turnOf({ own, name, text }: PastMessage): Turn {
  const content = cut(text, MAX_PAST_MESSAGE);
  return own ? { role: "assistant", content } : said(name, content);
}

function cut(text: string, length: number): string {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}
