import { admin } from "./admin.ts";
import { ask } from "./ask.ts";
import { bulls } from "./bulls.ts";
import { help } from "./help.ts";
import { language } from "./language.ts";
import { ping } from "./ping.ts";
import { repeater } from "./repeater/repeater.ts";
import { roll } from "./roll.ts";
import { rollCall } from "./roll-call.ts";
import { welcome } from "./welcome.ts";

export const stockPlugins = {
  all: [help, ping, roll, language, admin, ask, rollCall, welcome, bulls, repeater],
  defaults: ["help", "ping", "roll", "language", "admin"],
};
