export { type Interest, Relay } from "./relay.ts";
export { relayProblems, relaySecrets, relaySettings } from "./settings.ts";
