// The flame graph with its controls, and the busiest sites.

import { profileOf, type Profile } from "./call_tree";
import { data } from "./data";
import { byId, code, fill, say, table } from "./dom";
import { FlameGraph } from "./flame_graph";
import { selectedSpan, show, state, update } from "./state";
import { epochsIn } from "./steps";
import { count, counted, epochs, percent } from "./units";

const SITES_LISTED = 10;
const THREADS_LISTED = 4;

function listenToControls(): void {
  const thread = byId<HTMLSelectElement>("thread");
  thread.append(...data.writes.threads.map(({ name }) => new Option(name)));
  thread.addEventListener("change", () =>
    update({ thread: thread.selectedIndex > 0 ? thread.selectedIndex - 1 : null }),
  );
  const sitesFirst = byId<HTMLInputElement>("sites-first");
  sitesFirst.addEventListener("change", () => update({ sitesFirst: sitesFirst.checked }));
}

function describe({ span, root, sites, stackless, folded }: Profile): void {
  const asked = selectedSpan();
  say(
    byId("writes-note"),
    `${counted(root.writes, "logged write")} in ${epochs(...epochsIn(span))}.`,
    "The log holds every traced store, and the first store to each page in each epoch, or less in a coarsened one.",
    (span.from < asked.from || span.to > asked.to) &&
      "Folded: writes are counted in slices of time, so this is wider than the selection.",
    folded > 0 &&
      `Folded: ${percent(folded, root.writes)} have a rare stack, of which only the site or the thread is kept.`,
    data.writes.threads.some((thread) => thread.several) &&
      "Folded: threads whose names differ only in numbers count as one.",
  );
  const ranking = (heading: string, entries: [string, number][]) => {
    const rows = entries.map(([name, writes]) => [code(name), count(writes), percent(writes, root.writes)]);
    return rows.length > 0 && table([heading, ">Writes", ">Share"], rows);
  };
  fill(byId("sites"), ranking("Busiest sites", sites.slice(0, SITES_LISTED)));
  fill(byId("stackless"), ranking("No Java stack, by thread", stackless.slice(0, THREADS_LISTED)));
}

export function showWriteSites(): void {
  listenToControls();
  let flame: FlameGraph | undefined;
  show(["dark"], () => flame?.redraw());
  show(["selection", "thread", "sitesFirst"], () => {
    const profile = profileOf(selectedSpan(), state.thread, state.sitesFirst);
    (flame ??= new FlameGraph(profile.root)).setRoot(profile.root);
    describe(profile);
  });
}
