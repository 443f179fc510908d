// The selection as numbers and words, and buttons for what the timeline's keys do.

import { byId, element, fill } from "./dom";
import { spanFacts, spanTitle } from "./span_facts";
import { selectedSpan, show, state, update } from "./state";
import { between, epochsIn, everything, stepOfEpoch } from "./steps";
import { wholeTime, zoomBy, zoomTo, zoomToSelection } from "./zoom";

export function showToolbar(): void {
  const from = byId<HTMLInputElement>("from");
  const to = byId<HTMLInputElement>("to");
  const [first, last] = epochsIn(everything);
  for (const input of [from, to]) {
    input.min = String(first);
    input.max = String(last);
    input.addEventListener("change", () => {
      const span = selectedSpan();
      const typed = input.value === "" ? everything[input === from ? "from" : "to"] : stepOfEpoch(input.valueAsNumber);
      const other = input === from ? Math.max(span.to, typed) : Math.min(span.from, typed);
      update({ selection: between(typed, other) });
    });
  }
  byId("clear").addEventListener("click", () => {
    update({ selection: null });
    zoomTo(wholeTime);
  });
  byId("zoom-in").addEventListener("click", () => zoomBy(2));
  byId("zoom-out").addEventListener("click", () => zoomBy(0.5));
  byId("zoom-span").addEventListener("click", zoomToSelection);

  show(["selection"], () => {
    const span = selectedSpan();
    [from.valueAsNumber, to.valueAsNumber] = epochsIn(span);
    byId("span-title").textContent = state.selection ? spanTitle(span) : "The whole recording";
    fill(byId("span-facts"), ...spanFacts(span).map((fact) => element("li", "", fact)));
  });
}
