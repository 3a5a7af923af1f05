export { type Running, startUnified } from "./unified.ts";
