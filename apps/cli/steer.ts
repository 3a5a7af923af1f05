import type { Command, Move } from "#admin";
import { AdminClient, type AdminOptions } from "./admin-client.ts";
import { plain } from "./terminal.ts";

const REASONS: Record<Move["why"], string> = {
  pin: " (its pin)",
  spread: " (to spread a group)",
  load: " (to even the load)",
  drain: "",
  asked: "",
};

/** Runs a command on the fleet and prints its progress. */
export async function steer(options: AdminOptions, command: Command): Promise<void> {
  for await (const step of (await AdminClient.open(options)).run(command)) {
    if ("message" in step) console.log(plain(step.message));
    else {
      const { account, from, to, why } = step.move;
      const verb = step.type === "planned" ? "Would move" : "Moving";
      console.log(plain(`[${step.number}/${step.of}] ${verb} ${account} from ${from} to ${to}${REASONS[why]}`));
    }
  }
}
