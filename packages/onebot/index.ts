export { type Dial, dialSecrets, dialsIn } from "./dial.ts";
export { parseFrame } from "./frame.ts";
export { readHandshake, requireUpgrade, writeRefusal } from "./handshake.ts";
export type { SocketReport } from "./server.ts";
export { OneBotServer } from "./server.ts";
export { onebotSettings } from "./settings.ts";
