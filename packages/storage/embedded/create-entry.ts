// Creates a database in the folder that it is given, as a process of its own.
import { reasonOf } from "#errors";
import { systemClock } from "#time";
import { DatabaseThread } from "./thread.ts";

// Whoever starts after a kill makes the folder anew, and must be alone in it.
const endAtOnce = () => process.kill(process.pid, "SIGKILL");
process.on("disconnect", endAtOnce);
if (!process.connected) endAtOnce();

const thread = new DatabaseThread(`${process.argv[2]}`, systemClock);
await thread.ready
  .finally(() => thread.close())
  .then(
    () => process.exit(0),
    (error) => process.send?.(reasonOf(error), () => process.exit(1)),
  );
