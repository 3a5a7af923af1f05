/** A bot is mentioned by its username, and a person by name and id, as one who has no username is. */
export const mention = (who) => ({ mention: who });
export const quote = (message) => ({ quote: message });
export const photo = (bytes = Buffer.from("a picture")) => ({ media: { type: "photo", bytes } });
export const file = (name, bytes = Buffer.from(name)) => ({ media: { type: "document", name, bytes } });

const MARKED = /(?<!\w)(?:\/\w+(?:@\w+)?|@\w+)/g;

/** What a person's app makes of content. Offsets count UTF-16 units. */
export function compose(tg, content) {
  const message = { text: "", entities: [] };
  for (const part of [content].flat()) {
    if (part.quote) message.quotes = part.quote;
    else if (part.media) message.media = part.media;
    else if (typeof part.mention === "string") {
      const { length } = part.mention;
      message.entities.push({ type: "text_mention", offset: message.text.length, length, user: tg.user(part.mention) });
      message.text += part.mention;
    } else message.text += part.mention ? `@${part.mention.username}` : part;
  }
  for (const { 0: word, index } of message.text.matchAll(MARKED)) {
    message.entities.push({ type: word[0] === "/" ? "bot_command" : "mention", offset: index, length: word.length });
  }
  message.entities.sort((a, b) => a.offset - b.offset);
  return message;
}

/** The fields by which one bot knows some media. A `file_id` works for that bot only. */
export function mediaFields(tg, bot, { type, name, bytes = Buffer.alloc(0) }) {
  const stored = (content) => {
    const file_id = `file-${tg.nextId()}`;
    tg.files.set(file_id, { bot, type, name, bytes: content });
    return { file_id, file_unique_id: file_id, file_size: content.length };
  };
  if (type !== "photo") return { [type]: { ...stored(bytes), file_name: name } };
  const thumbnail = { ...stored(bytes.subarray(0, 1)), width: 90, height: 90 };
  return { photo: [thumbnail, { ...stored(bytes), width: 1280, height: 1280 }] };
}
