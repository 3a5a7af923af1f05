import type { Role, UserId } from "#chat";

export interface Seat {
  role: Role;
  /** On the clock's `now`. */
  mutedUntil: number;
  /** The member's name in this group, where it differs. */
  name?: string;
}

/** A pretend group: its people and accounts alike. */
export class Group {
  readonly seats = new Map<UserId, Seat>();
  allMuted = false;
  /** How many messages it has had. */
  sequence = 0;

  /** What keeps someone from speaking here, if anything. */
  silence(user: UserId, now: number): "not_member" | "muted" | undefined {
    const seat = this.seats.get(user);
    if (!seat) return "not_member";
    return seat.mutedUntil > now || (this.allMuted && seat.role === "member") ? "muted" : undefined;
  }

  /** Whether `operator` may mute, kick or rename `user`, or recall their messages. */
  outranks(operator: UserId, user: UserId): boolean {
    const rank = (member: UserId) => ["member", "admin", "owner"].indexOf(this.seats.get(member)?.role ?? "member");
    return rank(operator) > rank(user);
  }
}
