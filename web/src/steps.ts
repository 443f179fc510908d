// Converts between steps, epochs and time.

import { data, type Step, type TimeRange } from "./data";
import { at } from "./lists";

/** Steps, by index, with both ends included. */
export interface Span {
  from: number;
  to: number;
}

export const steps = data.timeline.steps;
export const everything: Span = { from: 0, to: steps.length - 1 };

export function between(one: number, other: number): Span {
  return { from: Math.min(one, other), to: Math.max(one, other) };
}

export function stepsIn(span: Span): Step[] {
  return steps.slice(span.from, span.to + 1);
}

export function epochsIn(span: Span): [first: number, last: number] {
  return [at(steps, span.from).first, at(steps, span.to).last];
}

export function epochCount(step: Step): number {
  return step.last - step.first + 1;
}

/** The states on either side of a span. The first state has none before it. */
export function statesAround(span: Span): [before: number, after: number] {
  return [span.from === 0 ? at(steps, 0).first : at(steps, span.from - 1).last, at(steps, span.to).last];
}

export function timesOf(span: Span): TimeRange {
  return [span.from === 0 ? data.timeline.start : at(steps, span.from - 1).time, at(steps, span.to).time];
}

/** For an axis, which cannot be of no length. */
export function visibleTimesOf(span: Span): TimeRange {
  const [start, end] = timesOf(span);
  return [start, Math.max(end, start + 0.001)];
}

function firstStepWhere(holds: (step: Step) => boolean): number {
  const index = steps.findIndex(holds);
  return index < 0 ? everything.to : index;
}

export function stepAtTime(time: number): number {
  return firstStepWhere((step) => step.time >= time);
}

export function stepOfEpoch(epoch: number): number {
  return firstStepWhere((step) => step.last >= epoch);
}
