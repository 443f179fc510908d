// The changes to watched paths, and to those given with --path.

import { chartIn, draw, plotArea, timeAxis, tooltip, valueAxis, type Option } from "./chart";
import { commandLine } from "./command_line";
import { data, type Change, type History } from "./data";
import { byId, code, element, fill, say, table, withStack, type Child } from "./dom";
import { at, sum } from "./lists";
import { selectedSpan, show } from "./state";
import { epochsIn, visibleTimesOf, type Span } from "./steps";
import { color } from "./theme";
import { count, counted, epochs, seconds } from "./units";

const ROWS_AT_A_TIME = 50;

function rowOf(history: History, [epoch, time, value, , cause]: Change): Child[] {
  const { note, thread, frames } = at(history.causes, cause);
  const writer = thread === null ? note : withStack(frames, `"${thread}" (${note}) `, code(frames[0] ?? ""));
  return [String(epoch), seconds(time), code(value), writer];
}

/** A line would claim that the value stood still between two changes, so it is drawn only if none was left out. */
function valuesOption(history: History, changes: Change[], isWhole: boolean): Option {
  const range = visibleTimesOf(selectedSpan());
  const points = changes.map(([, time, , number]) => [time, number]);
  const last = changes.at(-1);
  return {
    grid: plotArea({ top: 10 }),
    xAxis: timeAxis(range),
    yAxis: { ...valueAxis(""), scale: true },
    tooltip: tooltip("axis", ({ dataIndex }) => {
      const [epoch, time, value, , cause] = at(changes, Math.min(dataIndex, changes.length - 1));
      const { note, thread } = at(history.causes, cause);
      return [value, `Epoch ${epoch}, at ${seconds(time)}`, thread === null ? note : `written by "${thread}"`];
    }),
    series: isWhole
      ? {
          type: "line",
          step: "end",
          color: color("used"),
          showSymbol: false,
          data: last ? [...points, [range[1], last[3]]] : [],
        }
      : { type: "scatter", color: color("used"), symbolSize: 3, progressive: 0, data: points },
  };
}

function unwatchedNote({ unwatched }: History, span: Span): string | false {
  const missed = unwatched.steps.flatMap((reason, step) =>
    reason > 0 && step >= span.from && step <= span.to ? [step] : [],
  );
  if (missed.length === 0) return false;
  const [first, last] = [at(missed, 0), at(missed, -1)];
  const reason = at(unwatched.reasons, at(unwatched.steps, first) - 1);
  return `The watch could miss stores during part of ${epochs(...epochsIn({ from: first, to: last }))}, first because: ${reason}.`;
}

function showHistory(history: History): void {
  const note = element("p", "note");
  const plot = history.changes.some((change) => change[3] !== null) && element("div", "small-chart");
  const rows = element("div", "rows");
  rows.tabIndex = 0;
  const more = element("button", "", "Show more");
  const command = commandLine("Every change", "history", data.recording.word, history.word);
  const card = element("article", "", element("h3", "", code(history.path)), note);
  byId("histories").append(card);
  if (history.failure !== null) return say(note, `No history: ${history.failure}`);
  card.append(element("div", plot ? "halves" : "", element("div", "", rows, more, command), plot));
  const chart = plot && chartIn(plot);

  let changes: Change[] = [];
  let listed = 0;
  const list = (length: number) => {
    listed = length;
    const shown = changes.slice(0, listed).map((change) => rowOf(history, change));
    fill(rows, shown.length > 0 && table([">Epoch", ">Time", "Value", "Writer"], shown));
    more.hidden = listed >= changes.length;
  };
  more.addEventListener("click", () => list(listed + ROWS_AT_A_TIME));
  show(["selection", "dark"], () => {
    const span = selectedSpan();
    const [first, last] = epochsIn(span);
    changes = history.changes.filter(([epoch]) => epoch >= first && epoch <= last);
    const total = sum(history.counts.slice(span.from, span.to + 1));
    say(
      note,
      `${counted(total, "change")}.`,
      changes.length < total && `Folded: ${count(changes.length)} of them are in this page.`,
      unwatchedNote(history, span),
    );
    list(ROWS_AT_A_TIME);
    if (chart) draw(chart, valuesOption(history, changes, changes.length === total));
  });
}

export function showHistories(): void {
  const { shown, total } = data.histories;
  shown.forEach(showHistory);
  say(
    byId("histories-note"),
    total === 0 && "To see a value's changes here, record with --watch PATH or make the report with --path PATH.",
    shown.length < total && `Folded: only the first ${shown.length} of ${total} paths are in this page.`,
  );
}
