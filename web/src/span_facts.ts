import { data } from "./data";
import { at, largest, sum } from "./lists";
import { epochCount, epochsIn, everything, stepsIn, timesOf, type Span } from "./steps";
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
  const [firstEpoch, lastEpoch] = epochsIn(span);
  const marks = data.timeline.marks.shown.filter(([epoch]) => epoch >= firstEpoch && epoch <= lastEpoch);
  const names = [...new Set(marks.map(([, , name]) => name))];
  const coarsened = sum(inside.map((step) => step.coarsened));
  const gaps = sum(inside.map((step) => step.gaps));
  const saves = sum(inside.map((step) => step.saves));
  const isMeasured = inside.some((step) => step.measured > 0);
  const isAllGaps = gaps === sum(inside.map(epochCount));
  const facts = [
    `${bytes(last.used)} used at the end`,
    isMeasured && `${counted(sum(inside.map((step) => step.dirty)), "page")} dirtied`,
    saves > 0 && `${counted(saves, "whole save")}, not counted as dirtied`,
    !isAllGaps && counted(sum(inside.map((step) => step.gcs)), "collection"),
    `longest cut ${largest(inside.map((step) => step.pause)).toFixed(1)} ms`,
    coarsened > 0 && `${count(coarsened)} coarsened`,
    gaps > 0 && `${counted(gaps, "gap")} in which nothing was recorded`,
    span.to === everything.to && !data.recording.lastAtSafepoint && "the last state is not at a safepoint",
    ...names.slice(0, MARKS_NAMED).map((name) => `mark ${name}`),
    names.length > MARKS_NAMED && "more marks",
  ];
  return facts.filter((fact) => fact !== false);
}
