import { element } from "./dom";

/** A line to paste into a shell, with a button that copies it. The words are already quoted. */
export function commandLine(purpose: string, ...words: string[]): HTMLElement {
  // A browser would otherwise break "--top" at a hyphen.
  const line = element("code", "", "heapreel", ...words.flatMap((word) => [" ", element("span", "word", word)]));
  const copy = element("button", "", "Copy");
  copy.setAttribute("aria-label", `Copy the command: ${purpose}`);
  copy.addEventListener("blur", () => (copy.textContent = "Copy"));
  copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(line.textContent ?? "");
      copy.textContent = "Copied";
    } catch {
      // Not every browser lets a page have the clipboard.
      getSelection()?.selectAllChildren(line);
      copy.textContent = "Selected";
    }
  });
  return element("div", "command", element("span", "purpose", purpose), line, copy);
}
