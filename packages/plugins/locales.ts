import { shipped } from "./shipped.ts";

export const locales = shipped("locales");
