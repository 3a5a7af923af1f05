export {
  type Action,
  ActionError,
  type ActionErrorCode,
  type ActionFields,
  type ActionResult,
  type ActionType,
  type Member,
  type Panel,
} from "./action.ts";
export type { ChatEvent, Message, Notice, Request, Role } from "./event.ts";
export * from "./ids.ts";
export {
  type Button,
  type Content,
  type ForwardedMessage,
  type Media,
  type Segment,
  textOf,
  toSegments,
} from "./segment.ts";
