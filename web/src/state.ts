// What the reader has chosen. Views draw from this and from the data alone.

import type { TimeRange } from "./data";
import { everything, visibleTimesOf, type Span } from "./steps";

export interface State {
  selection: Span | null;
  zoom: TimeRange;
  /** An index into the threads of the writes. */
  thread: number | null;
  sitesFirst: boolean;
  dark: boolean;
}

const current: State = {
  selection: null,
  zoom: visibleTimesOf(everything),
  thread: null,
  sitesFirst: false,
  dark: matchMedia("(prefers-color-scheme: dark)").matches,
};
export const state: Readonly<State> = current;

const views: { keys: (keyof State)[]; draw: () => void }[] = [];
const changed = new Set<string>();

export function selectedSpan(): Span {
  return state.selection ?? everything;
}

/** Draws now, and after each change to one of the keys. */
export function show(keys: (keyof State)[], draw: () => void): void {
  views.push({ keys, draw });
  draw();
}

/** Views follow once a frame, so that a key that is held down does not queue up work. */
export function update(change: Partial<State>): void {
  if (changed.size === 0) requestAnimationFrame(redraw);
  Object.assign(current, change);
  for (const key of Object.keys(change)) changed.add(key);
}

function redraw(): void {
  const stale = views.filter((view) => view.keys.some((key) => changed.has(key)));
  changed.clear();
  for (const view of stale) view.draw();
}
