import type { Run } from "./run.ts";
import type { Task } from "./task.ts";

const personOf = (task: Task) => (task.lane === "remote" ? undefined : task.person);

/** Each person's unfinished tasks in each chat, in order. The first has the turn. */
export class Turns {
  // Two levels, so that a look-up builds no key.
  readonly #chats = new Map<string, Map<string, Run[]>>();

  isTaken(task: Task): boolean {
    if (this.#chats.size === 0) return false;
    const person = personOf(task);
    return person !== undefined && this.#chats.get(task.chat)?.has(person) === true;
  }

  join(run: Run): void {
    const person = personOf(run.task);
    if (person === undefined) return;
    const people = this.#chats.get(run.task.chat);
    const line = people?.get(person);
    if (line) line.push(run);
    else if (people) people.set(person, [run]);
    else this.#chats.set(run.task.chat, new Map<string, Run[]>().set(person, [run]));
  }

  /** Returns the run to which the turn passes, if it does. */
  leave(run: Run): Run | undefined {
    const person = personOf(run.task);
    if (person === undefined) return undefined;
    const people = this.#chats.get(run.task.chat);
    const line = people?.get(person);
    if (!people || !line) return undefined;
    if (line.length > 1) {
      const index = line.indexOf(run);
      line.splice(index, 1);
      return index === 0 ? line[0] : undefined;
    }
    if (people.size > 1) people.delete(person);
    else this.#chats.delete(run.task.chat);
    return undefined;
  }
}
