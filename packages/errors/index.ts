export { CodedError, codeOf, reasonOf } from "./errors.ts";
