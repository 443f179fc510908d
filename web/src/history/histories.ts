// The changes to watched paths and traced fields, and to those given with --path.

import { commandLine } from "../command_line";
import { data, type Change, type History } from "../data";
import { byId, code, element, say } from "../dom";
import { at, sum } from "../lists";
import { selectedSpan, show } from "../state";
import { epochsIn, stepsIn, visibleTimesOf, type Span } from "../steps";
import { count, counted, epochs } from "../units";
import { Causes } from "./causes";
import { ChangeList } from "./change_list";
import { ValueChart } from "./value_chart";

function unwatchedNote({ unwatched }: History, span: Span): string | false {
  const missed = unwatched.steps.flatMap((reason, step) =>
    reason > 0 && step >= span.from && step <= span.to ? [step] : [],
  );
  if (missed.length === 0) {
    return stepsIn(span).some((step) => step.gaps > 0) && "Changes went unseen while the recorder was stopped.";
  }
  const [first, last] = [at(missed, 0), at(missed, -1)];
  const reason = at(unwatched.reasons, at(unwatched.steps, first) - 1);
  return `The watch could miss stores during part of ${epochs(...epochsIn({ from: first, to: last }))}, first because: ${reason}.`;
}

/** The first change with the lowest number, or for a `sign` of 1 the highest. */
function extremeOf(changes: Change[], sign: 1 | -1): Change | undefined {
  const score = (change?: Change) => (change === undefined || change[3] === null ? -Infinity : sign * change[3]);
  return changes.reduce<Change | undefined>((best, each) => (score(each) > score(best) ? each : best), undefined);
}

class Filter {
  private readonly text = element("input", "");
  private readonly firsts = element("input", "");
  readonly controls = [this.text, element("label", "", this.firsts, " First of each stack")];

  constructor(private readonly causes: Causes) {
    this.text.type = "search";
    this.text.placeholder = "Value, thread or frame";
    this.text.setAttribute("aria-label", "Filter by value, thread or frame");
    this.firsts.type = "checkbox";
  }

  apply(changes: Change[]): Change[] {
    const text = this.text.value.trim().toLowerCase();
    const matching = this.causes.matching(text);
    const found = changes.filter(([, , value, , cause]) => matching[cause] || value.toLowerCase().includes(text));
    if (!this.firsts.checked) return found;
    const seen = new Set<string>();
    return found.filter(([, , , , cause]) => seen.size < seen.add(this.causes.kindOf(cause)).size);
  }
}

function showHistory(history: History): void {
  const note = element("p", "note");
  note.setAttribute("aria-live", "polite");
  const card = element("article", "", element("h3", "", code(history.path)), note);
  byId("histories").append(card);
  if (history.failure !== null) return say(note, `No history: ${history.failure}`);

  const causes = new Causes(history);
  const filter = new Filter(causes);
  const list = new ChangeList(causes);
  let found: Change[] = [];
  const goToExtreme = (name: string, sign: 1 | -1) => {
    const button = element("button", "", name);
    button.addEventListener("click", () => {
      const extreme = extremeOf(found, sign);
      if (extreme) list.goTo(extreme);
    });
    return button;
  };
  const plot = history.changes.some((change) => change[3] !== null) && element("div", "values");
  const extremes = plot ? [goToExtreme("Lowest", -1), goToExtreme("Highest", 1)] : [];
  const controls = element("div", "controls", ...filter.controls, ...extremes);
  const advice = element("p", "note advice", history.advice.join(" "));
  const command = commandLine("Every change", "history", data.recording.word, history.word);
  card.append(element("div", plot ? "halves" : "", element("div", "", controls, list.host, advice, command), plot));
  const chart = plot && new ValueChart(plot, history, causes, (change) => list.goTo(change));

  const redraw = () => {
    const span = selectedSpan();
    const [first, last] = epochsIn(span);
    const changes = history.changes.filter(([epoch]) => epoch >= first && epoch <= last);
    const total = sum(history.counts.slice(span.from, span.to + 1));
    found = filter.apply(changes);
    say(
      note,
      `${counted(total, "change")}.`,
      changes.length < total &&
        `Folded: ${count(changes.length)} of them are in this page. It keeps the recording's extremes and the first change of ${history.hasEveryStack ? "each stack" : "its rarest stacks"}.`,
      found.length < changes.length && `The filter leaves ${count(found.length)}.`,
      unwatchedNote(history, span),
    );
    list.show(found);
    if (chart) chart.show(found, found.length === total, visibleTimesOf(span));
  };
  controls.addEventListener("input", redraw);
  show(["selection", "dark"], redraw);
}

export function showHistories(): void {
  const { shown, total } = data.histories;
  shown.forEach(showHistory);
  say(
    byId("histories-note"),
    total === 0 &&
      "To see a value's changes here, record with --trace FIELD or --watch PATH, or make the report with --path PATH.",
    shown.length < total && `Folded: only the first ${shown.length} of ${total} paths are in this page.`,
  );
}
