import { data } from "./data";
import { at, largest, sum } from "./lists";
import { epochsIn, steps, stepsIn, timesOf, type Span } from "./steps";
import { bytes, capitalized, count, counted, epochs, seconds } from "./units";

const MARKS_NAMED = 4;

export function spanTitle(span: Span): string {
  const [start, end] = timesOf(span);
  return `${capitalized(epochs(...epochsIn(span)))}, ${start < end ? `${seconds(start)} to` : "at"} ${seconds(end)}`;
}

/** What the timeline says of a span, in words. */
export function spanFacts(span: Span): string[] {
  const inside = stepsIn(span);
  const last = at(inside, -1);
  const before = steps[span.from - 1];
  const [firstEpoch, lastEpoch] = epochsIn(span);
  const marks = data.timeline.marks.shown.filter(([epoch]) => epoch >= firstEpoch && epoch <= lastEpoch);
  const names = [...new Set(marks.map(([, , name]) => name))];
  const coarsened = sum(inside.map((step) => step.coarsened));
  const gaps = sum(inside.map((step) => step.gaps));
  return [
    `${bytes(last.used)} used at the end`,
    `${counted(sum(inside.map((step) => step.dirty)), "page")} dirtied`,
    counted(last.gcs - (before?.gcs ?? data.timeline.gcsAtStart), "collection"),
    `longest cut ${largest(inside.map((step) => step.pause)).toFixed(1)} ms`,
    ...(coarsened > 0 ? [`${count(coarsened)} coarsened`] : []),
    ...(gaps > 0 ? [`${counted(gaps, "gap")} in the recording`] : []),
    ...names.slice(0, MARKS_NAMED).map((name) => `mark ${name}`),
    ...(names.length > MARKS_NAMED ? ["more marks"] : []),
  ];
}
