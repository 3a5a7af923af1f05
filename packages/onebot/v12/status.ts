import { type Fields, toFields, toId } from "../wire.ts";

/** The QQ number in a `self`, or 0 for an account of another platform, whose id says nothing about QQ. */
export function selfOf(self: unknown): number {
  const { platform, user_id } = toFields(self);
  return platform === "qq" ? toId(user_id) : 0;
}

/** The accounts that a status lists, if it has a list. */
export function statusesIn({ bots }: Fields): { self: number; online: boolean }[] | undefined {
  if (!Array.isArray(bots)) return undefined;
  return bots.map(toFields).map(({ self, online }) => ({ self: selfOf(self), online: online === true }));
}
