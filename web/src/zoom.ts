import type { TimeRange } from "./data";
import { clamp } from "./lists";
import { state, update } from "./state";
import { everything, timesOf, visibleTimesOf, type Span } from "./steps";

export const wholeTime = visibleTimesOf(everything);
const SHORTEST = 0.001;

/** Keeps the length, and moves the range to within the recording. */
export function zoomTo([start, end]: TimeRange): void {
  const length = clamp(end - start, SHORTEST, wholeTime[1] - wholeTime[0]);
  const from = clamp(start, wholeTime[0], wholeTime[1] - length);
  update({ zoom: [from, from + length] });
}

/** Around a time that stays where it is: by default the middle of the selection, or of what is shown. */
export function zoomBy(factor: number, around?: number): void {
  const [start, end] = state.zoom;
  const [from, to] = state.selection ? timesOf(state.selection) : state.zoom;
  const fixed = around ?? clamp((from + to) / 2, start, end);
  zoomTo([fixed - (fixed - start) / factor, fixed + (end - fixed) / factor]);
}

export function zoomToSelection(): void {
  const [start, end] = timesOf(state.selection ?? everything);
  const margin = (end - start) / 20;
  zoomTo([start - margin, end + margin]);
}

export function bringIntoView(span: Span): void {
  const [from, to] = timesOf(span);
  const [start, end] = state.zoom;
  const shift = to > end ? to - end : Math.min(from - start, 0);
  if (shift !== 0) zoomTo([start + shift, end + shift]);
}
