import type { ComponentChildren } from "preact";
import logo from "../logo.svg";
import { language, theme, useWords } from "../preferences.ts";
import { Icon } from "./icon.tsx";

export function Brand() {
  return (
    <div class="brand">
      <img src={logo} alt="" />
      Oxherd
    </div>
  );
}

export function Switches({ children }: { children?: ComponentChildren }) {
  const t = useWords();
  return (
    <div class="switches">
      <button type="button" class="quiet" onClick={language.toggle}>
        {t.otherLanguage}
      </button>
      <button type="button" class="quiet" title={t.switchTheme} aria-label={t.switchTheme} onClick={theme.toggle}>
        <Icon name="theme" />
      </button>
      {children}
    </div>
  );
}
