// What can steer a terminal, or reorder what it shows.
const STEERING = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Others' text, made unable to steer a terminal. Its lines stay. */
export const plain = (text: string): string => text.replace(STEERING, (found) => (found === "\n" ? found : "\uFFFD"));

/** JSON with the same meaning that a terminal can show. `JSON.stringify` escapes only ASCII's controls. */
export const inertJson = (json: string): string =>
  json.replace(STEERING, (found) => (found < " " ? found : `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`));
