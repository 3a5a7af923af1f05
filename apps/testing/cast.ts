import { type AccountId, isUserId, nativeId, platformOf, type UserId } from "#chat";
import type { Sandbox } from "#sandbox";

const FIRST_ACCOUNT = 900_001;
const FIRST_PERSON = 100_001;

/** A person's name, or the id of a person or an account. */
export type Who = string;

/** The accounts and people of a test. A person exists from the first use of their name or id. */
export class Cast {
  readonly accounts: [AccountId, ...AccountId[]];
  readonly #sandbox: Sandbox;
  readonly #people = new Map<string, UserId>();

  constructor(sandbox: Sandbox, accounts: number) {
    const add = (index: number) => sandbox.addAccount(FIRST_ACCOUNT + index, `Bot${index + 1}`);
    this.#sandbox = sandbox;
    this.accounts = [add(0), ...Array.from({ length: accounts - 1 }, (_, index) => add(index + 1))];
  }

  id(who: Who): UserId {
    if (!isUserId(who)) {
      const id = this.#people.get(who) ?? this.#sandbox.addPerson(FIRST_PERSON + this.#people.size, who);
      this.#people.set(who, id);
      return id;
    }
    const platform = platformOf(this.accounts[0]);
    if (platformOf(who) !== platform)
      throw new Error(`${who} cannot be in this test, whose ids start with ${platform}:.`);
    return this.#sandbox.nameOf(who) ? who : this.#sandbox.addPerson(Number(nativeId(who)), nativeId(who));
  }
}
