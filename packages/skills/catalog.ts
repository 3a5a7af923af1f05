import type { Handle } from "./definition.ts";
import { SkillError } from "./errors.ts";
import { compile, type Graph, resolve } from "./graph.ts";
import type { Published } from "./published.ts";

interface Use {
  readonly handle: Handle;
  readonly plugin: string | undefined;
}

const nameOf = (plugin: string | undefined) => (plugin === undefined ? "this program" : `the plugin "${plugin}"`);

/** The skills that are published, the handles that are held on them, and their compiled graphs. */
export class SkillCatalog {
  readonly skills = new Map<string, Published>();
  #uses: Use[] = [];
  #graphs = new WeakMap<object, Graph>();

  add(skill: Published): void {
    const other = this.skills.get(skill.name);
    if (other) {
      const by = `by ${nameOf(other.plugin)} and by ${nameOf(skill.plugin)}`;
      throw new SkillError("invalid_graph", skill.name, `is published twice: ${by}. Rename one.`);
    }
    this.skills.set(skill.name, skill);
  }

  use(use: Use): void {
    this.#uses.push(use);
  }

  /** Removes what a plugin published and used. Returns its skills. */
  withdraw(plugin: string): Published[] {
    const own = [...this.skills.values()].filter((skill) => skill.plugin === plugin);
    for (const { name } of own) this.skills.delete(name);
    this.#uses = this.#uses.filter((use) => use.plugin !== plugin);
    this.#graphs = new WeakMap();
    return own;
  }

  /** Throws unless every skill and handle can be run. */
  check(): void {
    compile(this.skills, this.skills.values());
    for (const { handle, plugin } of this.#uses) resolve(this.skills, handle, nameOf(plugin));
  }

  /** Compiled on first use, as the graphs of all skills together can be quadratic in size. */
  graphOf(handle: Pick<Handle, "name" | "range">): Graph {
    let graph = this.#graphs.get(handle);
    if (!graph) {
      if (typeof handle?.range !== "string")
        throw new TypeError("To run a skill, pass what `skill` or `useSkill` returned.");
      graph = compile(this.skills, [resolve(this.skills, handle, "its caller")]);
      this.#graphs.set(handle, graph);
    }
    return graph;
  }
}
