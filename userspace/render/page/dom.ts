// Builds elements. Text only ever becomes text nodes, so no name can be taken for markup.

export type Child = Node | string | false | undefined;

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

export function button(label: string, act: () => void, attributes: Record<string, string> = {}): HTMLButtonElement {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", act);
  return element;
}

export function checkbox(label: string, change: (checked: boolean) => void): HTMLElement {
  const input = el("input", { type: "checkbox" });
  input.addEventListener("change", () => change(input.checked));
  return el("label", { class: "check" }, input, label);
}

export function choice(label: string, options: string[], change: (index: number) => void): HTMLSelectElement {
  const select = el("select", { "aria-label": label }, ...options.map((option) => el("option", {}, option)));
  select.addEventListener("change", () => change(select.selectedIndex));
  return select;
}

export function searchBox(label: string, change: (text: string) => void): HTMLInputElement {
  const input = el("input", { type: "search", placeholder: label, "aria-label": label, spellcheck: "false" });
  input.addEventListener("input", () => change(input.value));
  return input;
}

/** `colour` names a variable of the style sheet. */
export function swatch(colour: string): HTMLElement {
  return el("i", { class: "swatch", style: `background: var(--${colour})` });
}

export function legend(entries: [colour: string, name: string][]): HTMLElement {
  return el("p", { class: "legend" }, ...entries.map(([colour, name]) => el("span", {}, swatch(colour), name)));
}

/** jvmscope's own prose. Commands, which it puts in backticks, and the JVM's flags are set as code. */
export function prose(text: string): Child[] {
  const parts = text.split(/(`[^`]+`|(?<!\S)-X[\w:+=-]*\w)/);
  return parts.map((part, index) => (index % 2 === 1 ? el("code", {}, part.replaceAll("`", "")) : part));
}

export function section(id: string, title: string, ...children: Child[]): HTMLElement {
  return el("section", { id, "aria-labelledby": `${id}-title` }, el("h2", { id: `${id}-title` }, title), ...children);
}

/** Calls `act` for the keys that it has, and leaves the others to the browser. */
export function onKeys(element: HTMLElement, actions: Record<string, (() => void) | undefined>): void {
  element.addEventListener("keydown", (event) => {
    const act = actions[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}
