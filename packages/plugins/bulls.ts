import { randomInt } from "node:crypto";
import { definePlugin, type MessageContext, z } from "#sdk";
import { locales } from "./locales.ts";

const DIGITS = 4;
const GUESS = /^[0-9０-９]{4}$/;
const KEPT_WINNERS = 100;
const SHOWN_WINNERS = 10;

const round = z.object({ secret: z.string(), starter: z.string(), guesses: z.int(), winner: z.string().optional() });
const winner = z.object({ user: z.string(), name: z.string(), wins: z.int() });
type Winner = z.output<typeof winner>;

/** Bulls and cows: the group races to find four different digits. */
export const bulls = definePlugin({
  name: "bulls",
  locales,
  config: { minutes: z.int().min(1).max(60).default(5) },
  setup(plugin, { minutes }) {
    const length = minutes * 60_000;
    const game = plugin.activity("game", { expires: length });
    // In state, so that another account or worker can take the game over.
    const rounds = plugin.state("chat", round.nullable().default(null));
    const winners = plugin.state("chat", z.array(winner).default([]), { name: "winners" });

    const timeUp = plugin.job("time-up", { payload: z.string(), concurrency: 4 }, async (ctx) => {
      const secret = ctx.payload;
      if (await callOff(ctx, secret)) await ctx.reply((await ctx.translator())("bulls-time-up", { secret }));
    });

    /** False if the round was over. In one update, so that it cannot undo a win or end the next round. */
    async function callOff(ctx: Pick<MessageContext, "update">, secret: string): Promise<boolean> {
      let wasOn = false;
      await ctx.update(rounds, (was) => {
        wasOn = was?.secret === secret && !was.winner;
        return wasOn ? null : was;
      });
      return wasOn;
    }

    async function end(ctx: MessageContext, text: string) {
      try {
        await ctx.cancel(timeUp, ctx.chat);
        await ctx.reply(text, { quote: true });
      } finally {
        // Otherwise a failed reply would leave a game that can be neither won nor stopped.
        await game.close(ctx.chat);
      }
    }

    plugin.command("bulls", { aliases: ["猜数字", "быки"], description: "bulls-start" }, async (ctx) => {
      const t = await ctx.translator();
      if (!(await game.open(ctx))) return ctx.reply(t("bulls-busy"));
      const secret = newSecret();
      await ctx.update(rounds, () => ({ secret, starter: ctx.user, guesses: 0 }));
      await ctx.enqueue(timeUp, secret, { delay: length, key: ctx.chat });
      return ctx.reply(t("bulls-rules", { minutes }));
    });

    plugin.regex(GUESS, { during: game }, async (ctx) => {
      const guess = ctx.match[0].normalize("NFKC");
      const t = await ctx.translator();
      if (new Set(guess).size < DIGITS) return ctx.reply(t("bulls-different"), { quote: true });
      const now = await ctx.update(rounds, (was) =>
        !was || was.winner
          ? was
          : { ...was, guesses: was.guesses + 1, winner: guess === was.secret ? ctx.user : undefined },
      );
      if (!now) return;
      if (!now.winner) return ctx.reply(t("bulls-score", { guess, ...score(guess, now.secret) }), { quote: true });
      // Of two right guesses at once, only the one that was stored wins.
      if (now.winner !== ctx.user || guess !== now.secret) return;
      const { name } = ctx.event;
      await ctx.update(winners, (all) => withWin(all, ctx.user, name));
      return end(ctx, t("bulls-won", { name, secret: now.secret, guesses: now.guesses }));
    });

    plugin.command("bulls stop", { aliases: ["猜数字 结束", "быки стоп"], description: "bulls-stop" }, async (ctx) => {
      const [t, now] = await Promise.all([ctx.translator(), ctx.get(rounds)]);
      if (!now || now.winner) return ctx.reply(t("bulls-none"));
      if (now.starter !== ctx.user && !(await ctx.may("admin"))) return ctx.reply(t("bulls-not-yours"));
      if (!(await callOff(ctx, now.secret))) return ctx.reply(t("bulls-none"));
      return end(ctx, t("bulls-stopped", { secret: now.secret }));
    });

    plugin.command("bulls top", { aliases: ["猜数字 排行", "быки топ"], description: "bulls-top" }, async (ctx) => {
      const [t, all] = await Promise.all([ctx.translator(), ctx.get(winners)]);
      const lines = all.slice(0, SHOWN_WINNERS).map(({ name, wins }, i) => `${i + 1}. ${name} — ${wins}`);
      return ctx.reply(lines.join("\n") || t("bulls-no-winners"));
    });
  },
});

function newSecret(): string {
  const digits = new Set<number>();
  while (digits.size < DIGITS) digits.add(randomInt(10));
  return [...digits].join("");
}

function score(guess: string, secret: string): { bulls: number; cows: number } {
  const bulls = [...guess].filter((digit, i) => secret[i] === digit).length;
  return { bulls, cows: [...guess].filter((digit) => secret.includes(digit)).length - bulls };
}

/** The best first. The latest winner always gets a place, or a full list would be closed to newcomers. */
function withWin(all: readonly Winner[], user: string, name: string): Winner[] {
  const wins = (all.find((one) => one.user === user)?.wins ?? 0) + 1;
  const others = all.filter((one) => one.user !== user).slice(0, KEPT_WINNERS - 1);
  return [...others, { user, name, wins }].sort((a, b) => b.wins - a.wins);
}
