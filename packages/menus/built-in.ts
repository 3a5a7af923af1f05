import { z } from "zod";
import type { Language } from "#i18n";
import type { Menu } from "./api.ts";
import type { Drawing } from "./drawing.ts";
import type { Context } from "./ports.ts";
import type { Registered, Registry, StepFunction } from "./registry.ts";

/** The name under which the runtime files its own menus and state. No plugin can have it. */
export const RUNTIME = "oxherd";

export const MAIN_MENU: Menu = { id: `${RUNTIME}/main` };
const LANGUAGE_MENU: Menu = { id: `${RUNTIME}/language` };

const PAGE = { size: 8 };

export function offerLanguage<Ctx>(step: Drawing<Ctx>): void {
  step.button(`🌐 ${step.t("oxherd-language")}`, () => step.push(LANGUAGE_MENU));
}

export function builtInMenus<Ctx extends Context>(
  registry: Registry<Ctx>,
  languages: () => readonly Language[],
): Registered<Ctx>[] {
  const applications: StepFunction<Ctx> = (step, ctx) => {
    const { preferred } = step.t;
    step.say(step.t("oxherd-main-menu"));
    step.page(
      registry.offeredBy(ctx),
      ({ plugin, root, titleIn }) => step.button(titleIn(preferred), () => step.push(root), { id: plugin }),
      PAGE,
    );
  };

  const choose: StepFunction<Ctx> = (step) => {
    const choosing = (language: string | undefined) => async (ctx: Ctx) => {
      await ctx.setLanguage(language);
      step.back();
    };
    step.say(step.t("oxherd-choose-language"));
    step.page(languages(), ({ code, name }) => step.button(name, choosing(code)), PAGE);
    step.button(step.t("oxherd-automatic-language"), choosing(undefined));
  };

  const shared = { plugin: RUNTIME, state: z.object({}), result: z.never() };
  return [
    { ...shared, ...MAIN_MENU, steps: new Map([["applications", applications]]) },
    { ...shared, ...LANGUAGE_MENU, steps: new Map([["choose", choose]]) },
  ];
}
