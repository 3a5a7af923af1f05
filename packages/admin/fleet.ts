import { z } from "zod";
import type { AccountId } from "#chat";
import { userIdSchema as account } from "./settings.ts";
import type { FleetStatus } from "./status.ts";

export const shardName = z
  .string()
  .regex(/^[\w.-]{1,64}$/, "Use up to 64 letters, digits, dots, dashes and underscores");

export const commandSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("rebalance"), dryRun: z.boolean().optional() }),
  z.strictObject({ type: z.literal("drain"), shard: shardName }),
  z.strictObject({ type: z.literal("undrain"), shard: shardName }),
  z.strictObject({ type: z.literal("move"), account, shard: shardName }),
  /** Without a shard, to the one that it has. */
  z.strictObject({ type: z.literal("pin"), account, shard: shardName.optional() }),
  z.strictObject({ type: z.literal("unpin"), account }),
]);

export type Command = z.infer<typeof commandSchema>;

export interface Move {
  readonly account: AccountId;
  readonly from: string;
  readonly to: string;
  readonly why: "pin" | "drain" | "spread" | "load" | "asked";
}

/** A command's progress. It ends with `done` or `failed`. */
export type Step =
  | { readonly type: "planned" | "moving"; readonly move: Move; readonly number: number; readonly of: number }
  | { readonly type: "done" | "failed"; readonly message: string };

export interface AccountRow {
  readonly account: AccountId;
  readonly online: boolean;
  /** Where it is, or when it is offline, where it is assigned. */
  readonly shard: string | null;
  readonly pin: string | null;
  readonly groups: number;
}

export type Placement = { readonly shard: string; readonly address: string } | { readonly refused: string };

/** What the admin API shows and steers: one process, or a cluster through its hub. */
export interface Fleet {
  status(): FleetStatus;
  accounts(): AccountRow[];
  /** Does its work as it is read, so a reader that leaves stops it. It fails by throwing. */
  run(command: Command): AsyncGenerator<Step>;
  /** Only a hub places accounts, or with none, a socket that has yet to name its own. */
  place?(account: AccountId | undefined): Promise<Placement>;
}
