import { MAIN_MENU, RUNTIME } from "./built-in.ts";
import type { Place, Registry } from "./registry.ts";
import type { Frame } from "./session.ts";
import { Stack } from "./stack.ts";

/**
 * A stored stack, as far as it still holds on this account: up to the first menu or step that is gone, is not offered
 * here, or has a state that no longer fits. It is `intact` if the person is where they were.
 */
export function resume<Ctx>(
  stored: readonly Frame[],
  registry: Registry<Ctx>,
  where: Place,
): { stack: Stack; intact: boolean } {
  const offered = new Set([RUNTIME, ...registry.offeredBy(where).map(({ plugin }) => plugin)]);
  const kept: Frame[] = [];
  let intact = stored[0]?.menu === MAIN_MENU.id;
  for (const frame of stored) {
    const menu = intact ? registry.find(frame.menu) : undefined;
    const state = menu && offered.has(menu.plugin) ? menu.state.safeParse(frame.state) : undefined;
    const trail = [...frame.trail, { step: frame.step, page: frame.page }].filter(({ step }) => menu?.steps.has(step));
    const place = state?.success ? trail.pop() : undefined;
    if (place) kept.push({ menu: frame.menu, state: state?.data, trail, ...place });
    intact = place?.step === frame.step;
  }

  const [main = registry.frameOf(MAIN_MENU), ...above] = kept;
  const root = registry.mainOf(where)?.root;
  if (!root) return { stack: new Stack([main, ...above], 1), intact };
  if (above[0]?.menu === root.id) return { stack: new Stack([main, ...above], 2), intact };
  return { stack: new Stack([main, registry.frameOf(root)], 2), intact: false };
}
