export { startHub } from "./hub.ts";
