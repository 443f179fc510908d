// Sums the embedded counts of writes into a tree, for one span and thread.

import { data, type PlaceKind } from "./data";
import { at } from "./lists";
import { everything, type Span } from "./steps";

const { threads, places, parents, nodePlaces, slices, stepsPerSlice } = data.writes;

export interface Box {
  kind: PlaceKind | "thread";
  name: string;
  writes: number;
  parent: Box | null;
  children: Map<number, Box>;
}

export interface Profile {
  /** What was counted, which is wider than what was asked for if slices hold several steps. */
  span: Span;
  root: Box;
  /** The busiest first. Writes without a Java stack are counted by their thread instead. */
  sites: [name: string, writes: number][];
  stackless: [thread: string, writes: number][];
  /** Writes whose callers or site were folded. */
  folded: number;
}

function cellsIn(firstSlice: number, lastSlice: number): Map<number, number> {
  const cells = new Map<number, number>();
  for (const pairs of slices.slice(firstSlice, lastSlice + 1)) {
    for (let index = 0, cell = 0; index < pairs.length; index += 2) {
      cell += at(pairs, index);
      cells.set(cell, (cells.get(cell) ?? 0) + at(pairs, index + 1));
    }
  }
  return cells;
}

/** Innermost first. */
function placesOf(node: number): number[] {
  const stack = [];
  for (let each = node; each >= 0; each = at(parents, each)) stack.push(at(nodePlaces, each));
  return stack;
}

function addTo(parent: Box, key: number, [kind, name]: [Box["kind"], string], writes: number): Box {
  let box = parent.children.get(key);
  if (!box) parent.children.set(key, (box = { kind, name, writes: 0, parent, children: new Map() }));
  box.writes += writes;
  return box;
}

function tally(counts: Map<string, number>, name: string, writes: number): void {
  counts.set(name, (counts.get(name) ?? 0) + writes);
}

function ranked(counts: Map<string, number>): [string, number][] {
  return [...counts].sort((a, b) => b[1] - a[1]);
}

export function busiestChildren(box: Box): Box[] {
  return [...box.children.values()].sort((a, b) => b.writes - a.writes);
}

export function profileOf(asked: Span, onlyThread: number | null, sitesFirst: boolean): Profile {
  const firstSlice = Math.floor(asked.from / stepsPerSlice);
  const lastSlice = Math.floor(asked.to / stepsPerSlice);
  const root: Box = { kind: "thread", name: "All", writes: 0, parent: null, children: new Map() };
  const sites = new Map<string, number>();
  const stackless = new Map<string, number>();
  let folded = 0;
  for (const [cell, writes] of cellsIn(firstSlice, lastSlice)) {
    const thread = cell % threads.length;
    if (onlyThread !== null && thread !== onlyThread) continue;
    const stack = placesOf(Math.floor(cell / threads.length));
    const [kind, site] = at(places, at(stack, 0));
    if (kind === "site") tally(sites, site, writes);
    if (kind === "missing") tally(stackless, at(threads, thread).name, writes);
    if (at(places, at(stack, -1))[0] === "folded") folded += writes;
    root.writes += writes;
    let box = addTo(root, thread, ["thread", at(threads, thread).name], writes);
    for (const place of sitesFirst ? stack : stack.reverse()) box = addTo(box, place, at(places, place), writes);
  }
  const span = { from: firstSlice * stepsPerSlice, to: Math.min((lastSlice + 1) * stepsPerSlice - 1, everything.to) };
  return { span, root, sites: ranked(sites), stackless: ranked(stackless), folded };
}
