import { type Action, ActionError, type ActionResult, isGroup, type Media } from "#chat";
import type { Call } from "./connection.ts";
import type { Dialect } from "./dialect.ts";
import type { Recent } from "./recent.ts";
import { chatNumber, encodeForward, encodeSegments, invalid, loneForward, sourceOf } from "./segments-out.ts";
import { isWebUrl, toFields, toText } from "./wire.ts";

/** Time for a client to fetch and upload a file whose size is not known here. */
export const UPLOAD_TIMEOUT_MS = 600_000;

export interface Sender {
  readonly call: Call;
  readonly dialect: Dialect;
  readonly identified: Promise<void>;
  readonly recent: Recent;
}

/** Reads the answer to a send, and remembers the message as the fleet's. */
export async function noteSent(
  { chat }: Action<"send">,
  { recent }: Sender,
  answer: Promise<unknown>,
): Promise<ActionResult<"send">> {
  const id = toText(toFields(await answer).message_id) || undefined;
  if (id) recent.fleetWrote(id, chat);
  return { id };
}

/** One message is one action, so that it is never half sent. */
export function deliver({ chat, segments }: Action<"send">, client: Sender): Promise<unknown> {
  const to = chatNumber(chat);
  const inGroup = isGroup(chat);
  const [first] = segments;
  if (!first) throw invalid("A message cannot be empty.");
  if (first.type === "file" && segments.length === 1) return upload(first, to, inGroup, client);

  const forwarded = loneForward(segments);
  if (forwarded) {
    const messages = encodeForward(forwarded);
    return inGroup
      ? client.call("send_group_forward_msg", { group_id: to, messages })
      : client.call("send_private_forward_msg", { user_id: to, messages });
  }

  const message = encodeSegments(segments);
  return inGroup
    ? client.call("send_group_msg", { group_id: to, message })
    : client.call("send_private_msg", { user_id: to, group_id: client.recent.temporarySessions.get(to), message });
}

export function fileNameOf({ name }: Media): string {
  if (!name || /[/\\]/.test(name)) throw invalid("A file needs a `name`, without a folder.");
  return name;
}

async function upload(media: Media, to: number, inGroup: boolean, client: Sender): Promise<unknown> {
  const name = fileNameOf(media);
  let file = sourceOf(media);
  const timeoutMs = isWebUrl(file) ? UPLOAD_TIMEOUT_MS : undefined;

  // These two upload only from their own disk, where go-cqhttp can first put what is at a URL.
  await client.identified;
  if (client.dialect === "go-cqhttp" && isWebUrl(file)) {
    file = toText(toFields(await client.call("download_file", { url: file }, timeoutMs)).file);
  } else if (client.dialect === "go-cqhttp") {
    throw new ActionError("unsupported", "go-cqhttp cannot send a file from bytes. Give its `url`.");
  } else if (client.dialect === "lagrange") {
    throw new ActionError("unsupported", "Lagrange sends only files from its own disk. Send a link instead.");
  }
  return inGroup
    ? client.call("upload_group_file", { group_id: to, file, name }, timeoutMs)
    : client.call("upload_private_file", { user_id: to, file, name }, timeoutMs);
}
