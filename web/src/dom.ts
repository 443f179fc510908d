// Builds elements from text nodes. Nothing on the page is parsed as HTML.

export type Child = Node | string | false;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  fill(made, ...children);
  return made;
}

export function fill(parent: HTMLElement, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== false));
}

export function byId<Type extends HTMLElement = HTMLElement>(id: string): Type {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found as Type;
}

/** Joins the sentences that apply. */
export function say(parent: HTMLElement, ...sentences: (string | false)[]): void {
  parent.textContent = sentences.filter(Boolean).join(" ");
}

/** A heading that starts with ">" makes its column one of numbers. */
export function table(headings: string[], rows: Child[][]): HTMLTableElement {
  const style = (column: number) => (headings[column]?.startsWith(">") ? "number" : "");
  const head = headings.map((heading, column) => element("th", style(column), heading.replace(/^>/, "")));
  const body = rows.map((row) => element("tr", "", ...row.map((cell, column) => element("td", style(column), cell))));
  return element("table", "", element("thead", "", element("tr", "", ...head)), element("tbody", "", ...body));
}

export function code(text: string): HTMLElement {
  return element("code", "", text);
}

export function swatch(color: string): HTMLElement {
  const made = element("span", "swatch");
  made.style.background = color;
  return made;
}

/** A line that opens to show a stack. */
export function withStack(lines: string[], ...summary: Child[]): HTMLElement {
  const stack = element("pre", "", lines.join("\n"));
  return element("details", "", element("summary", "", ...summary), stack);
}

/** Runs a key's action, and leaves the browser's own shortcuts alone. */
export function onKeys(target: HTMLElement, actions: Record<string, (event: KeyboardEvent) => void>): void {
  target.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
}
