// The structures that keep growing.

import { chartIn, draw, gapShading, plotArea, timeAxis, tooltip, valueAxis } from "./chart";
import { commandLine } from "./command_line";
import { data, type Leaks, type Suspect } from "./data";
import { byId, code, element, say, withStack, type Child } from "./dom";
import { at, largest } from "./lists";
import { samplesAroundSelection } from "./samples";
import { show, state } from "./state";
import { color } from "./theme";
import { bytes, byteUnit, count, counted, epochs, signed } from "./units";

export const UNEXPLAINED = "The heap keeps growing, though no one structure explains it.";

function fact(name: string, lines: Child[]): Child[] {
  return lines.length === 0 ? [] : [element("dt", "", name), element("dd", "", ...lines)];
}

function factsOf(suspect: Suspect): HTMLElement {
  const [earliest, latest, orEarlier] = suspect.began;
  const line = (...children: Child[]) => element("div", "", ...children);
  const sites = suspect.writers.map(({ frames, site, thread, stores, epochs: seenIn }) =>
    withStack(
      frames.map((frame) => `at ${frame}`),
      code(site),
      ` on thread "${thread}", ${counted(stores, "logged store")} in ${counted(seenIn, "epoch")}`,
    ),
  );
  return element(
    "dl",
    "",
    ...fact("Type", [code(suspect.className), suspect.instances > 1 && `, ${count(suspect.instances)} alike`]),
    ...fact("Growth", [
      `${bytes(suspect.growth)} in all, ${bytes(suspect.rate)} a second`,
      suspect.shared && "; counts objects that something else holds too",
    ]),
    ...fact("Began", [
      orEarlier
        ? `in epoch ${latest} or earlier`
        : `in ${earliest < latest ? "one of " : ""}${epochs(earliest, latest)}`,
    ]),
    ...fact(
      "Piles up",
      suspect.classes.map(([name, objects, size]) =>
        line(code(name), ` ${signed(size, bytes)}, ${signed(objects, (amount) => counted(amount, "object"))}`),
      ),
    ),
    ...fact("Keeps alive", suspect.classLoaders > 0 ? [counted(suspect.classLoaders, "more class loader")] : []),
    ...fact(
      "In common",
      suspect.inCommon.map((trait) => line(trait)),
    ),
    ...fact("Changed keys", suspect.changedKeys === null ? [] : [suspect.changedKeys]),
    ...fact(
      "Allocated at",
      suspect.allocatedAt.map(({ frames, site, bytes: size }) =>
        withStack(
          frames.map((frame) => `at ${frame}`),
          code(site),
          `, about ${bytes(size)}`,
        ),
      ),
    ),
    ...fact(
      "Held by",
      suspect.holders.map((holder) => line(holder)),
    ),
    ...fact(
      "Also held by",
      suspect.alsoHeldBy.map((path) => line(code(path))),
    ),
    ...fact(
      suspect.writers[0]?.adds === false ? "Seen writing" : "Seen adding",
      sites.length > 0 ? sites : ["no store to it was logged"],
    ),
  );
}

function showSuspect(leaks: Leaks, suspect: Suspect, rank: number): void {
  const gain = element("span", "gain");
  const plot = element("div", "small-chart");
  const why = commandLine(
    "What keeps it alive",
    "why",
    `${data.recording.word}@${at(leaks.samples, -1).epoch}`,
    suspect.word,
  );
  const title = element("h3", "", `${rank + 1}. `, code(suspect.path), gain);
  const card = element("article", "", title, element("div", "halves", element("div", "", factsOf(suspect), why), plot));
  byId("suspects").append(card);
  const chart = chartIn(plot);
  show(["selection", "dark"], () => {
    const [first, last] = samplesAroundSelection(leaks.samples);
    card.hidden = !grewInSelection(leaks, suspect);
    if (card.hidden) return;
    gain.textContent = signed(at(suspect.retained, last) - at(suspect.retained, first), bytes);
    const samples = leaks.samples.slice(first, last + 1);
    const retained = suspect.retained.slice(first, last + 1);
    const unit = byteUnit(largest(retained));
    draw(chart, {
      grid: plotArea({}),
      xAxis: timeAxis([at(samples, 0).time, at(samples, -1).time]),
      yAxis: valueAxis(`Retained, ${unit.name}`),
      tooltip: tooltip("axis", ({ dataIndex }) => [
        `State ${at(samples, dataIndex).epoch}`,
        bytes(at(retained, dataIndex)),
      ]),
      series: [
        {
          type: "line",
          color: color("full"),
          symbol: "circle",
          areaStyle: { opacity: 0.12 },
          data: samples.map((sample, index) => [sample.time, at(retained, index) / unit.size]),
        },
        gapShading(),
      ],
    });
  });
}

function grewInSelection(leaks: Leaks, suspect: Suspect): boolean {
  const [first, last] = samplesAroundSelection(leaks.samples);
  return !state.selection || at(suspect.retained, last) > at(suspect.retained, first);
}

export function showSuspects(leaks: Leaks): void {
  const { shown, total } = leaks.suspects;
  shown.forEach((suspect, rank) => showSuspect(leaks, suspect, rank));
  show(["selection"], () => {
    const [first, last] = samplesAroundSelection(leaks.samples).map((index) => at(leaks.samples, index).epoch);
    const grew = shown.filter((suspect) => grewInSelection(leaks, suspect)).length;
    say(
      byId("suspects-note"),
      !leaks.enoughSamples && "The recording has too few states to tell what keeps growing.",
      leaks.unexplainedGrowth && UNEXPLAINED,
      leaks.enoughSamples &&
        !leaks.unexplainedGrowth &&
        total === 0 &&
        "Nothing keeps growing over the whole recording.",
      total > 0 && `The whole recording has ${counted(total, "suspect")}.`,
      shown.length < total && `Folded: only the first ${shown.length} are in this page.`,
      total > 0 && state.selection !== null && `Of these, ${grew} grew from state ${first} to state ${last}.`,
    );
  });
}
