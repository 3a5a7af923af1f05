import type { Pacing } from "#accounts";
import type { Action, ChatId } from "#chat";
import { groupOf, privateOf } from "./ids.ts";
import { type Fields, toId } from "./wire.ts";

const GESTURE = /like$|poke$|reaction$|group_sign$|emoji_chain$/;
const MESSAGE = /^send_|^forward_|^upload_(?:group|private)_file$|^handle_quick_operation$/;
const UNSEEN = /^(?:get|fetch|can)_|^send_packet$/;

/** How to pace one of a client's own actions. An unknown `send_…` counts as a message, which is the safe mistake. */
export function pacingOf({ name, params }: Action<"raw">): Pacing {
  const action = name.replace(/^(?:[a-z_]*\.|_)/, "").replace(/(?:_async|_rate_limited)+$/, "");
  if (UNSEEN.test(action)) return undefined;
  const as = GESTURE.test(action) ? "gesture" : MESSAGE.test(action) ? "message" : undefined;
  return as && { as, chat: chatOf(action, params) };
}

function chatOf(action: string, params: Fields): ChatId | undefined {
  // A quick operation names its chat in the event that it answers.
  const { group_id, user_id, message_type, detail_type } = (params.context ?? params) as Fields;
  const group = toId(group_id);
  const user = toId(user_id);
  // A temporary session names a group too.
  if (group && (message_type ?? detail_type) !== "private" && !/private|friend/.test(action)) return groupOf(group);
  return user ? privateOf(user) : undefined;
}
