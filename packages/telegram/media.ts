import { ActionError, type Media } from "#chat";
import { type BotApi, Upload } from "./api.ts";
import type { Context } from "./context.ts";
import { invalid } from "./errors.ts";
import { fromRef } from "./handles.ts";

const MIB = 2 ** 20;

/** The bytes of received media, through the bot that received it. A caller can lower the limit, but not raise it. */
export async function download(media: Media, maxBytes: number | undefined, { bots, settings }: Context) {
  const limit = Math.min(maxBytes ?? Infinity, settings.downloadMaxMib * MIB);
  const check = (size = 0) => {
    if (size <= limit) return;
    const source = limit === maxBytes ? "maxBytes" : "OXHERD_DOWNLOAD_MAX_MIB";
    throw invalid(`This media is larger than the limit of ${limit} bytes (${source}).`);
  };
  check(media.bytes?.length ?? media.size);
  if (media.bytes) return media.bytes;

  const handle = fromRef(media.ref);
  const api = handle && bots.get(handle.account);
  if (!handle || !api) throw invalid("Only media that one of the fleet's Telegram bots received can be downloaded.");
  const { file_path: path, file_size: size } = await api.call("getFile", { file_id: handle.fileId });
  check(size);
  if (!path || path.startsWith("/")) {
    throw new ActionError("unsupported", "The Bot API server keeps this file on its own disk. Run it without --local.");
  }
  return api.download(path, limit, settings.downloadTimeoutSec * 1000);
}

/** What `sender` can send media by. Another bot's file must be fetched and uploaded again. */
export async function sourceFor(sender: BotApi, source: Media | string, context: Context): Promise<Upload | string> {
  if (typeof source === "string") return source;
  const handle = source.bytes ? undefined : fromRef(source.ref);
  if (handle?.account === sender.account) return handle.fileId;
  return new Upload(source.name || source.type, source.bytes ?? (await download(source, undefined, context)));
}
