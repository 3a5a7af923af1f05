import { fold } from "./characters.ts";

class Node<V> {
  readonly children = new Map<number, Node<V>>();
  readonly values: V[] = [];
  /** The node of the longest proper suffix of this one's key. */
  fallback: Node<V> | undefined;
  /** The nearest node with values along the fallbacks, starting with this one. */
  output: Node<V> | undefined;
}

/** Told of each value that a search finds, and the length of text that was read to find it. */
export interface Visitor<V> {
  visit(value: V, length: number): void;
}

type Pairs<V> = Iterable<readonly [key: string, value: V]>;

function grow<V>(pairs: Pairs<V>, backwards: boolean): Node<V> {
  const root = new Node<V>();
  for (const [key, value] of pairs) {
    let node = root;
    for (let i = 0; i < key.length; i++) {
      const code = fold(key.charCodeAt(backwards ? key.length - 1 - i : i));
      const child = node.children.get(code) ?? new Node<V>();
      node.children.set(code, child);
      node = child;
    }
    node.values.push(value);
  }
  return root;
}

/** Finds the keys at one end of a text, in any case and width. */
export class EdgeTrie<V> {
  readonly #root: Node<V>;
  readonly #backwards: boolean;

  constructor(edge: "start" | "end", pairs: Pairs<V>) {
    this.#backwards = edge === "end";
    this.#root = grow(pairs, this.#backwards);
  }

  search(text: string, visitor: Visitor<V>): void {
    let node: Node<V> | undefined = this.#root;
    for (let i = 0; i < text.length; i++) {
      node = node.children.get(fold(text.charCodeAt(this.#backwards ? text.length - 1 - i : i)));
      if (!node) return;
      for (const value of node.values) visitor.visit(value, i + 1);
    }
  }
}

const pairHash = (first: number, second: number) => (first * 251 + second) & 0xffff;
const STARTS_KEY = 1;
const IS_KEY = 2;

/** Finds the keys anywhere in a text in one pass, in any case and width (Aho-Corasick). */
export class SubstringTrie<V> {
  readonly #root: Node<V>;
  // How keys begin, by first unit and by a hash of the first two. Most of a text is passed over on these alone.
  readonly #firsts = new Uint8Array(0x10000);
  readonly #pairs = new Uint8Array(0x10000);

  constructor(pairs: Pairs<V>) {
    this.#root = grow(pairs, false);
    for (const [first, node] of this.#root.children) {
      this.#firsts[first] = node.values.length > 0 ? IS_KEY : STARTS_KEY;
      for (const second of node.children.keys()) this.#pairs[pairHash(first, second)] = 1;
    }
    const breadthFirst = [this.#root];
    for (const parent of breadthFirst) {
      for (const [code, node] of parent.children) {
        node.fallback = this.#step(parent.fallback, code);
        node.output = node.values.length > 0 ? node : node.fallback.output;
        breadthFirst.push(node);
      }
    }
  }

  /** A key is reported once, however often it occurs. */
  search(text: string, visitor: Visitor<V>): void {
    const root = this.#root;
    if (root.children.size === 0) return;
    let reported: Set<Node<V>> | undefined;
    let node = root;
    for (let i = 0; i < text.length; i++) {
      if (node === root) {
        i = this.#nextStart(text, i);
        if (i === text.length) return;
      }
      node = this.#step(node, fold(text.charCodeAt(i)));
      for (let found = node.output; found && !reported?.has(found); found = found.fallback?.output) {
        reported ??= new Set();
        reported.add(found);
        for (const value of found.values) visitor.visit(value, i + 1);
      }
    }
  }

  #nextStart(text: string, from: number): number {
    const firsts = this.#firsts;
    for (let i = from; i < text.length; i++) {
      const first = fold(text.charCodeAt(i));
      if (firsts[first] === 0) continue;
      if (firsts[first] === IS_KEY) return i;
      if (i + 1 < text.length && this.#pairs[pairHash(first, fold(text.charCodeAt(i + 1)))]) return i;
    }
    return text.length;
  }

  #step(from: Node<V> | undefined, code: number): Node<V> {
    for (let node = from; node; node = node.fallback) {
      const child = node.children.get(code);
      if (child) return child;
    }
    return this.#root;
  }
}
