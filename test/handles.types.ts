// Checked against the built package too, whose handles have lost their internal members.
import { type MessageContext, type PastMessage, type Plugin, z } from "oxherd";
import { expectTypeOf } from "vitest";

export async function handles(plugin: Plugin, ctx: MessageContext) {
  const count = plugin.state("chat", z.number().default(0));
  expectTypeOf(await ctx.get(count)).toEqualTypeOf<number>();
  // @ts-expect-error: not the state's shape
  await ctx.update(count, () => ({}));

  const rolls = plugin.buffer("rolls", z.number());
  expectTypeOf(await ctx.recent(rolls)).toEqualTypeOf<number[]>();
  expectTypeOf(await ctx.recent(plugin.history())).toEqualTypeOf<PastMessage[]>();
  // @ts-expect-error: not the buffer's shape
  ctx.append(rolls, "six");
  // @ts-expect-error: only the runtime writes the history
  ctx.append(plugin.history(), {} as PastMessage);

  const measure = plugin.thread<(text: string) => number>(new URL("./measure.ts", import.meta.url));
  expectTypeOf(await ctx.offload(measure, "ox")).toEqualTypeOf<number>();
  // @ts-expect-error: not the function's argument
  await ctx.offload(measure, 1);
}
