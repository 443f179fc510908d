// Says how a history's changes came about: who wrote, or why that is unknown and what would tell.

import type { Cause, History, Store } from "../data";
import { code, element, withStack, type Child } from "../dom";
import { at } from "../lists";
import { capitalized } from "../units";

/** Of the stacks that start with the same frame, how many frames all have in common. */
function sharedDepths(stacks: number[][]): Map<number | undefined, number> {
  const firsts = new Map<number | undefined, number[]>();
  const depths = new Map<number | undefined, number>();
  for (const stack of stacks) {
    const first = firsts.get(stack[0]) ?? stack;
    firsts.set(stack[0], first);
    const longer = stack.length > first.length ? stack : first;
    const parting = longer.findIndex((_, depth) => stack[depth] !== first[depth]);
    if (parting >= 0) depths.set(stack[0], Math.min(depths.get(stack[0]) ?? parting, parting));
  }
  return depths;
}

export class Causes {
  /** For each cause, its stack's number. They count from 1 as they appear, and 0 is for none. */
  private readonly stackNumbers: number[];
  private readonly sharedDepths: Map<number | undefined, number>;

  constructor(private readonly history: History) {
    const stacks = history.causes.map(({ writer, lead }) => (writer ?? lead)?.stack ?? []);
    const numbers = new Map([["", 0]]);
    this.stackNumbers = stacks.map((stack) => {
      const key = stack.join();
      if (!numbers.has(key)) numbers.set(key, numbers.size);
      return numbers.get(key) ?? 0;
    });
    this.sharedDepths = sharedDepths(stacks);
  }

  /** The same for causes that differ only in their thread. */
  kindOf(index: number): string {
    return `${at(this.stackNumbers, index)} ${at(this.history.causes, index).note}`;
  }

  /** For each cause, whether its note, its thread or one of its frames has this text, which is in lower case. */
  matching(text: string): boolean[] {
    const has = (each: string) => each.toLowerCase().includes(text);
    const frames = this.history.frames.map(has);
    return this.history.causes.map(({ note, writer, lead }) => {
      const store = writer ?? lead;
      return has(note) || (store !== null && (has(store.thread) || store.stack.some((frame) => frames[frame])));
    });
  }

  inBrief(index: number): string[] {
    const { note, writer } = at(this.history.causes, index);
    return writer ? [`${byThread(writer)} (${note})`, this.frameOf(writer, 0) ?? ""] : [note];
  }

  inFull(index: number): HTMLElement {
    const { note, writer, lead, rerun }: Cause = at(this.history.causes, index);
    if (writer) return this.storeOf(index, writer, `${byThread(writer)} (${note})`);
    return element(
      "div",
      "",
      note,
      lead !== null && element("div", "lead", this.storeOf(index, lead, byThread(lead))),
      rerun !== "" && element("div", "", "To catch it, record again with ", code(rerun)),
    );
  }

  private frameOf(store: Store, depth: number): string | undefined {
    const frame = store.stack[depth];
    return frame === undefined ? undefined : at(this.history.frames, frame);
  }

  /** Closed, it shows the innermost frame, and the one at which stacks that start alike part. */
  private storeOf(index: number, store: Store, ...title: Child[]): HTMLElement {
    const lines = store.stack.map((frame) => `at ${at(this.history.frames, frame)}`);
    const innermost = this.frameOf(store, 0);
    const parting = this.frameOf(store, this.sharedDepths.get(store.stack[0]) ?? -1);
    return withStack(
      store.remark === "" ? lines : [...lines, store.remark],
      ...title,
      ...(innermost === undefined ? [] : [`, stack ${at(this.stackNumbers, index)}: `, code(innermost)]),
      ...(parting === undefined ? [] : [" from ", code(parting)]),
    );
  }
}

function byThread({ role, thread }: Store): string {
  return `${capitalized(role)} by "${thread}"`;
}
