import { z } from "zod";
import { type AccountId, type ChatId, isUserId, privateChat, type Role, type Segment, type UserId } from "#chat";
import type { Instruments } from "#telemetry";
import type { Clock } from "#time";
import { type Condition, Sandbox, type SandboxPorts } from "./sandbox.ts";
import { type ShownLine, shown } from "./shown.ts";

const LINES = 50;
const MUTE_SECONDS = 600;

const member = z.custom<UserId>(isUserId, "Name a member of the sandbox, as sandbox:1");

/** Of the console, which stands for the sender's app. */
const language = z
  .string()
  .regex(/^[a-z]{2,3}(-\w{2,8})?$/)
  .optional();

export const sceneOrder = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("look"), language }),
  /** `@Name` in the text is a mention. With `to`, it is a private message to that account. */
  z.strictObject({
    type: z.literal("say"),
    from: member,
    text: z.string().min(1).max(2000),
    quotes: z.int().optional(),
    to: member.optional(),
    language,
  }),
  z.strictObject({ type: z.literal("press"), from: member, line: z.int(), text: z.string().max(2000), language }),
  z.strictObject({ type: z.literal("condition"), account: member, condition: z.enum(["online", "deaf", "offline"]) }),
  z.strictObject({ type: z.literal("mute"), user: member, on: z.boolean() }),
  z.strictObject({ type: z.literal("role"), user: member, role: z.enum(["owner", "admin", "member"]) }),
  /** Empties the chats, and puts everyone back as they began. Plugins' state stays. */
  z.strictObject({ type: z.literal("reset") }),
]);

export type SceneOrder = z.infer<typeof sceneOrder>;

export interface SceneMember {
  readonly id: UserId;
  readonly name: string;
  /** Null once it has left the group. */
  readonly role: Role | null;
  readonly muted: boolean;
  /** Null for a person. */
  readonly condition: Condition | null;
  readonly responder: boolean;
}

export interface SceneView {
  readonly group: ChatId;
  readonly members: readonly SceneMember[];
  /** The latest of the group and the private chats, the oldest first. */
  readonly lines: readonly ShownLine[];
}

/** The console's sandbox: one group of three people and three accounts. */
export class Scene {
  readonly #sandbox: Sandbox;
  readonly #ports: SandboxPorts;
  readonly #clock: Clock;
  readonly #cast: Readonly<Record<UserId, Role>>;
  readonly #group: ChatId;

  constructor(ports: SandboxPorts, instruments: Instruments) {
    const sandbox = new Sandbox(ports, instruments, { maxLines: LINES });
    this.#sandbox = sandbox;
    this.#ports = ports;
    this.#clock = instruments.clock;
    const cast: Record<string, Role> = {
      [sandbox.addPerson(1, "Ada")]: "owner",
      [sandbox.addPerson(2, "Bo")]: "member",
      [sandbox.addPerson(3, "小林")]: "member",
      [sandbox.addAccount(101, "Ox")]: "admin",
      [sandbox.addAccount(102, "Yak")]: "member",
      [sandbox.addAccount(103, "Zebu")]: "member",
    };
    this.#cast = cast;
    this.#group = this.#reset();
  }

  /** Throws what the person at the console should read. */
  carryOut(order: SceneOrder): SceneView {
    const sandbox = this.#sandbox;
    if (order.type === "say") {
      const to = order.to && this.#account(order.to);
      const chat = to ? privateChat(order.from) : this.#group;
      sandbox.say(chat, this.#person(order.from), this.#withMentions(order.text), { ...order, to });
    } else if (order.type === "press") sandbox.press(order.line, this.#person(order.from), order.text, order.language);
    else if (order.type === "condition") sandbox.setCondition(this.#account(order.account), order.condition);
    else if (order.type === "mute") sandbox.mute(this.#group, order.user, order.on ? MUTE_SECONDS : 0);
    else if (order.type === "role") sandbox.setRole(this.#group, order.user, order.role);
    else if (order.type === "reset") this.#reset();
    return {
      group: this.#group,
      members: this.#ids().map((id) => this.#member(id)),
      lines: sandbox.transcript.lines().map((line) => shown(line, (user) => sandbox.nameOf(user, line.chat) ?? user)),
    };
  }

  /** The bytes of a line's segment, where it has any. */
  media(line: number, segment: number): Uint8Array | undefined {
    const found = this.#sandbox.transcript.get(line)?.segments[segment];
    return found && "bytes" in found ? found.bytes : undefined;
  }

  #reset(): ChatId {
    const sandbox = this.#sandbox;
    sandbox.transcript.clear();
    for (const id of this.#ids()) if (sandbox.conditionOf(id)) sandbox.setCondition(id, "online");
    return sandbox.addGroup(1, this.#cast);
  }

  #ids(): UserId[] {
    return Object.keys(this.#cast) as UserId[];
  }

  #member(id: UserId): SceneMember {
    const group = this.#sandbox.group(this.#group);
    return {
      id,
      name: this.#sandbox.nameOf(id, this.#group) ?? id,
      role: group?.seats.get(id)?.role ?? null,
      muted: group?.silence(id, this.#clock.now()) === "muted",
      condition: this.#sandbox.conditionOf(id) ?? null,
      responder: this.#ports.accounts.responderOf(this.#group) === id,
    };
  }

  #person(id: UserId): UserId {
    if (id in this.#cast && !this.#sandbox.conditionOf(id)) return id;
    throw new Error(`${id} is not one of the sandbox's people.`);
  }

  #account(id: AccountId): AccountId {
    if (this.#sandbox.conditionOf(id)) return id;
    throw new Error(`${id} is not one of the sandbox's accounts.`);
  }

  #withMentions(text: string): (string | Segment)[] {
    const pieces = text.split(/(@[^\s@]+)/).filter(Boolean);
    return pieces.map((piece) => {
      const user = this.#ids().find((id) => piece === `@${this.#sandbox.nameOf(id, this.#group)}`);
      return user ? { type: "mention", user } : piece;
    });
  }
}
