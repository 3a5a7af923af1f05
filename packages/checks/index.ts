export { checked, fitted } from "./checked.ts";
export { callback, duration, durationOrZero, plainName, schema } from "./shapes.ts";
