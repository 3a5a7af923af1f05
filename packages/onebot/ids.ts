import { type ChatId, groupChat, privateChat, type UserId, userId } from "#chat";

const MAX_INTERNED = 100_000;

function interned<Id>(make: (id: number) => Id): (id: number) => Id {
  const known = new Map<number, Id>();
  return (id) => {
    let made = known.get(id);
    if (made === undefined) {
      if (known.size >= MAX_INTERNED) known.clear();
      made = make(id);
      known.set(id, made);
    }
    return made;
  };
}

// Every copy of a message gets the very same strings, so later stages hash them once and compare them by address.
export const userOf = interned<UserId>((id) => userId("qq", id));
export const groupOf = interned<ChatId>((id) => groupChat("qq", id));

export const privateOf = (id: number): ChatId => privateChat(userOf(id));
