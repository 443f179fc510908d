import type { Sample } from "./data";
import { clamp } from "./lists";
import { selectedSpan } from "./state";
import { statesAround } from "./steps";

/** The indexes of the nearest traced states around the selection. They differ unless there is only one. */
export function samplesAroundSelection(samples: Sample[]): [first: number, last: number] {
  const [before, after] = statesAround(selectedSpan());
  const first = clamp(
    samples.filter((sample) => sample.epoch <= before).length - 1,
    0,
    Math.max(samples.length - 2, 0),
  );
  return [first, clamp(samples.filter((sample) => sample.epoch < after).length, first + 1, samples.length - 1)];
}
