export type { ApplicationOptions, Fields, FormDefinition, FormResult, Menu, MenuDefinition } from "./api.ts";
export { RUNTIME } from "./built-in.ts";
export { type MenuOwner, Menus } from "./menus.ts";
export type { Visit } from "./ports.ts";
export { type MenuSettings, menuSettings } from "./settings.ts";
