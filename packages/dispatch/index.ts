export { type ArgumentSchemas, type ArgumentsOf, arg } from "./argument-schemas.ts";
export { parseArguments, parseValue, usageOf } from "./arguments.ts";
export { endsWord, hasFolded } from "./characters.ts";
export { Dispatcher } from "./dispatcher.ts";
export { isAddressed, isForSomebodyElse, type Line, lineOf } from "./line.ts";
export type { Matcher, Rule, Selected } from "./matcher.ts";
export { type DispatchSettings, dispatchSettings } from "./settings.ts";
