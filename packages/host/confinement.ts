import { AsyncLocalStorage } from "node:async_hooks";
import { ActionError, isChatId, isPretend, isUserId } from "#chat";

// It is switched on by the first sandbox event, so a fleet that never has one pays nothing for it.
const sandboxed = new AsyncLocalStorage<true | undefined>();

/**
 * Runs a plugin's code, so that even `plugin.send` can tell whether it serves the sandbox. Real work must pass through
 * here too: a lane starts the next task from within the last one's context.
 */
export const runPluginCode = <T>(pretend: boolean, code: () => T): T => sandboxed.run(pretend || undefined, code);

export const servesSandbox = (): boolean => sandboxed.getStore() === true;

const looksPretend = (id: unknown) => typeof id === "string" && id.startsWith("sandbox:");

/** Refuses real ids to work that serves the sandbox, and to any work a mix of real and pretend ones. */
export function checkReach(confined: boolean, ids: readonly unknown[]): void {
  if (!confined && !ids.some(looksPretend)) return;
  const real = ids.find((id) => (isChatId(id) || isUserId(id)) && !isPretend(id));
  if (real) throw new ActionError("refused", `${real} is real, and the sandbox cannot reach it.`);
}

/** A skill's code serves whom its run's caller does. */
export function confinedSkill<D extends object>(definition: D): D {
  const steps = ["run", "fallback", "undo"].flatMap((name) => {
    const step: unknown = Object(definition)[name];
    if (typeof step !== "function") return [];
    const confined = (ctx: { pretend: boolean }, ...rest: unknown[]) =>
      runPluginCode(ctx.pretend, () => step.call(definition, ctx, ...rest));
    return [[name, confined]];
  });
  return steps.length === 0 ? definition : { ...definition, ...Object.fromEntries(steps) };
}
