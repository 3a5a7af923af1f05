import { type Action, ActionError, isGroup } from "#chat";
import type { Call } from "./connection.ts";
import type { Downloads } from "./downloads.ts";
import { chatNumber, invalid } from "./segments-out.ts";
import { type Fields, isWebUrl, toFields } from "./wire.ts";

/** The bytes of received media: from its URL, or else from wherever its client says that they are. */
export async function fetchMedia(action: Action<"download">, call: Call, downloads: Downloads): Promise<Uint8Array> {
  const { bytes, url, ref, size = 0 } = action.media;
  const limit = downloads.limitFor(action.maxBytes);
  limit.check(bytes?.length ?? size);
  if (bytes) return bytes;

  const fromClient = async () => {
    const found = await locate(action, call);
    if (typeof found === "string") return downloads.get(found, limit);
    limit.check(found.length);
    return found;
  };
  if (url === undefined) {
    if (!ref) throw invalid("This media has no `url` or `ref` from which to download it.");
    return fromClient();
  }
  return downloads.get(url, limit).catch((error: ActionError) => {
    if (error.code !== "refused" || !ref || isWebUrl(ref)) throw error;
    // QQ's URLs expire, and the client can get a new one.
    return fromClient().catch(() => Promise.reject(error));
  });
}

async function locate({ chat, media: { type, ref } }: Action<"download">, call: Call): Promise<string | Buffer> {
  if (type === "file") {
    const asked = isGroup(chat)
      ? call("get_group_file_url", { group_id: chatNumber(chat), file_id: ref })
      : call("get_private_file_url", { user_id: chatNumber(chat), file_id: ref });
    const { url }: Fields = toFields(await asked.catch(() => undefined));
    if (isWebUrl(url)) return url;
  }
  const { base64, url } = toFields(await call(type === "image" ? "get_image" : "get_file", { file: ref }));
  if (typeof base64 === "string" && base64) return Buffer.from(base64, "base64");
  if (isWebUrl(url)) return url;
  throw new ActionError(
    "unsupported",
    `The client gave only a path on its own disk for this ${type}. Turn on its enableLocalFile2Url setting.`,
  );
}
