import { Store, useStore } from "./store.ts";
import { en } from "./words/en.ts";
import { zh } from "./words/zh.ts";

/** An attribute of the page that follows the browser until the operator chooses. */
function preference<T extends string>(attribute: string, [usual, other]: [T, T], prefersOther: boolean) {
  const key = `oxherd.${attribute}`;
  const chosen = [usual, other].find((value) => value === localStorage.getItem(key));
  const store = new Store(chosen ?? (prefersOther ? other : usual));
  document.documentElement.setAttribute(attribute, store.value);
  const toggle = () => {
    const value = store.value === usual ? other : usual;
    localStorage.setItem(key, value);
    document.documentElement.setAttribute(attribute, value);
    store.set(value);
  };
  return Object.assign(store, { toggle });
}

export const language = preference("lang", ["en", "zh-CN"], navigator.language.startsWith("zh"));
export const theme = preference("data-theme", ["light", "dark"], matchMedia("(prefers-color-scheme: dark)").matches);

export const useWords = () => (useStore(language) === "en" ? en : zh);
