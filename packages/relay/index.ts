export { type Interest, isRelayable, Relay } from "./relay.ts";
export { relayProblems, relaySecrets, relaySettings, upstreamsIn } from "./settings.ts";
