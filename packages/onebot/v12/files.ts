import { type Action, ActionError, type Media } from "#chat";
import type { Call } from "../connection.ts";
import { type Downloads, TooLarge } from "../downloads.ts";
import { invalid, sourceOf } from "../segments-out.ts";
import { fileNameOf, UPLOAD_TIMEOUT_MS } from "../send.ts";
import { isWebUrl, malformed, toFields, toText } from "../wire.ts";

/** The id by which a segment names its media. Received media has no URL here, so it is sent on by its `ref`. */
export async function fileIdOf(media: Media, call: Call): Promise<string> {
  const { type, ref, bytes, url } = media;
  if (ref && !bytes && !url) return ref;
  const name = type === "file" || media.name ? fileNameOf(media) : type;
  const source = sourceOf(media);
  const uploading =
    source === url
      ? call("upload_file", { type: "url", name, url }, type === "file" ? UPLOAD_TIMEOUT_MS : undefined)
      : call("upload_file", { type: "data", name, data: source.slice("base64://".length) });
  const answer = await uploading.catch((cause: ActionError) => {
    if (cause.code !== "unknown_outcome") throw cause;
    throw new ActionError("refused", `The upload of this ${type} failed, so the message was not sent.`, { cause });
  });
  const id = toText(toFields(answer).file_id);
  if (!id) throw malformed("an upload has no file_id");
  return id;
}

/** The bytes of received media. A URL is tried first, since only there can the limit stop a large file early. */
export async function fetchFile(action: Action<"download">, call: Call, downloads: Downloads): Promise<Uint8Array> {
  const { bytes, url, ref, size = 0 } = action.media;
  const limit = downloads.limitFor(action.maxBytes);
  limit.check(bytes?.length ?? size);
  if (bytes) return bytes;
  if (!ref) {
    if (url === undefined) throw invalid("This media has no `url` or `ref` from which to download it.");
    return downloads.get(url, limit);
  }

  const get = (type: string) => call("get_file", { file_id: ref, type }).then(toFields);
  try {
    const found = await get("url");
    if (isWebUrl(found.url) && Object.keys(toFields(found.headers)).length === 0) {
      return await downloads.get(found.url, limit);
    }
  } catch (error) {
    if (error instanceof TooLarge || (error as ActionError).code === "queue_full") throw error;
  }
  const { data } = await get("data");
  if (typeof data !== "string") throw malformed("a file has no data");
  limit.check(Buffer.byteLength(data, "base64"));
  return Buffer.from(data, "base64");
}
