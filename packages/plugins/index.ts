import { help } from "./help.ts";
import { language } from "./language.ts";
import { ping } from "./ping.ts";
import { roll } from "./roll.ts";

export { ask } from "./ask.ts";

export const stockPlugins = { all: [help, ping, roll, language], defaults: ["help", "ping", "roll", "language"] };
