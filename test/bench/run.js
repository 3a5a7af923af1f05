// `npm run bench -- [suite] [options]`; `--help` lists them.
import { program } from "commander";
import { features } from "./features/suite.js";
import { footprint } from "./footprint/suite.js";
import { messages } from "./messages/suite.js";
import { overload } from "./overload/suite.js";
import { relay } from "./relay/suite.js";
import { repeater } from "./repeater/suite.js";
import { shapes } from "./shapes/suite.js";
import { skills } from "./skills/suite.js";
import { telegram } from "./telegram/suite.js";

program.name("npm run bench --").addCommand(messages, { isDefault: true });
for (const suite of [features, footprint, overload, relay, repeater, shapes, skills, telegram])
  program.addCommand(suite);
await program.parseAsync().catch((error) => program.error(error.message));
