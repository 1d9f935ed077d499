// Light and dark. The style sheet has every colour, and a canvas asks for them here.
import { button } from "./dom.js";

const changes = new EventTarget();
const colours = new Map<string, string>();

export function colour(name: string): string {
  const value = colours.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  colours.set(name, value);
  return value;
}

export function onThemeChange(redraw: () => void): void {
  changes.addEventListener("change", redraw);
}

function setDark(dark: boolean): void {
  document.documentElement.classList.toggle("dark", dark);
  colours.clear();
  changes.dispatchEvent(new Event("change"));
}

export function followSystemTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.addEventListener("change", () => setDark(system.matches));
  setDark(system.matches);
}

export function themeButton(): HTMLElement {
  const label = "Switch between light and dark";
  return button("◐", () => setDark(!document.documentElement.classList.contains("dark")), {
    "aria-label": label,
    title: label,
  });
}
