import { randomInt } from "node:crypto";
import type { ChatId, UserId } from "#chat";
import type { Sandbox } from "#sandbox";

const PEOPLE_IN_A_GROUP = 50;
const ACCOUNTS_IN_A_GROUP = 3;
const COMMAND_ONE_IN = 10;
const WORDS =
  "good morning anyone here what about lunch today really nice game 早上好 哈哈 今天 吃什么 有人吗 好的".split(" ");

const anyOf = <T>(some: readonly T[]) => some[randomInt(some.length)] as T;

/** Groups of pretend people, who mostly chat and now and then give a command. */
export class Crowd {
  readonly #sandbox: Sandbox;
  readonly #commands: readonly string[];
  readonly #groups: { readonly chat: ChatId; readonly people: readonly UserId[] }[];
  #said = 0;

  constructor(sandbox: Sandbox, size: { accounts: number; groups: number }, commands: readonly string[]) {
    const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
    const accounts = times(size.accounts, (i) => sandbox.addAccount(900_001 + i, `Bot${i + 1}`));
    this.#sandbox = sandbox;
    this.#commands = commands;
    this.#groups = times(size.groups, (group) => {
      const people = times(PEOPLE_IN_A_GROUP, (i) =>
        sandbox.addPerson(1_000_001 + group * PEOPLE_IN_A_GROUP + i, `Person${i + 1}`),
      );
      const present = times(ACCOUNTS_IN_A_GROUP, (i) => accounts[(group + i) % accounts.length]);
      const seats = Object.fromEntries([...present, ...people].map((user) => [user, "member"]));
      return { chat: sandbox.addGroup(500_001 + group, seats), people };
    });
  }

  speak(): void {
    const { chat, people } = anyOf(this.#groups);
    const turn = this.#said++ / COMMAND_ONE_IN;
    const command = Number.isInteger(turn) ? this.#commands[turn % this.#commands.length] : undefined;
    this.#sandbox.say(chat, anyOf(people), command ?? `${anyOf(WORDS)} ${anyOf(WORDS)} ${anyOf(WORDS)}`);
  }
}
