import type { ChatMember, User } from "@grammyjs/types";
import type { Role } from "#chat";

export const nameOf = ({ first_name, last_name }: User) => (last_name ? `${first_name} ${last_name}` : `${first_name}`);

export function roleOf({ status }: ChatMember): Role {
  if (status === "creator") return "owner";
  return status === "administrator" ? "admin" : "member";
}

export function isPresent(member: ChatMember): boolean {
  return member.status === "restricted" ? member.is_member : member.status !== "left" && member.status !== "kicked";
}

/** In milliseconds since the epoch, and 0 for one who may speak. */
export function mutedUntilOf(member: ChatMember): number {
  if (member.status !== "restricted" || member.can_send_messages) return 0;
  return member.until_date * 1000 || Number.MAX_SAFE_INTEGER;
}
