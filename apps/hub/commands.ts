import type { Command, Move, Step } from "#admin";
import type { Plan } from "./planner.ts";

/** An account can reach a shard just as it starts to drain, so a drain looks again. */
const DRAIN_ROUNDS = 4;

export interface Leader {
  plan(command: Command): Promise<Plan>;
  move(move: Move): Promise<boolean>;
}

/** Carries a command out on the hub that was asked, with each step taken by the leader. */
export async function* runCommand(command: Command, leader: Leader): AsyncGenerator<Step> {
  let { moves, outcome } = await leader.plan(command);
  if (command.type === "rebalance" && command.dryRun) {
    for (const [index, move] of moves.entries()) yield { type: "planned", move, number: index + 1, of: moves.length };
    yield { type: "done", message: moves.length > 0 ? "This was a dry run, so nothing has moved." : outcome };
    return;
  }

  let number = 0;
  for (let round = 1; moves.length > 0; round++) {
    if (round > DRAIN_ROUNDS) throw new Error("Accounts keep arriving. Check that the front door asks the hub.");
    const of = number + moves.length;
    for (const move of moves) {
      yield { type: "moving", move, number: ++number, of };
      const moved = await leader.move(move).catch((error) => {
        if (command.type !== "drain") throw error;
        throw new Error(`${error.message}\n${command.shard} is still draining. Run the drain again, or undo it.`);
      });
      if (!moved && move.why === "asked")
        throw new Error(`${move.account} has meanwhile left ${move.from}. Try again.`);
    }
    moves = command.type === "drain" ? (await leader.plan(command)).moves : [];
  }
  yield { type: "done", message: outcome };
}
