// Light and dark. The colours themselves are in style.css.

import { byId } from "./dom";
import { show, state, update } from "./state";

export function color(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function showTheme(): void {
  const button = byId("theme");
  button.addEventListener("click", () => update({ dark: !state.dark }));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", (event) => update({ dark: event.matches }));
  show(["dark"], () => {
    document.documentElement.dataset["theme"] = state.dark ? "dark" : "light";
    button.textContent = state.dark ? "Light" : "Dark";
  });
}
