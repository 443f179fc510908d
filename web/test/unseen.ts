// Reports of recordings with times of which less is known: gaps, whole saves and a crash.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { at, sum } from "../src/lists";
import { boxOf, press, selectEpochs, whereInked } from "./browser";
import { listedEpochs } from "./shell";

async function hasInkAt(page: Page, chart: string, colorName: string, share: number): Promise<boolean> {
  const [left, right] = [52, (await boxOf(page, chart)).width - 20];
  const x = Math.round(left + (right - left) * share);
  return (await whereInked(page, chart, colorName, x)).length > 0;
}

/** One gap, with a change to the watched path in the epoch before it, and a crash at the end. */
export async function checkInterrupted(page: Page, collections: string): Promise<void> {
  assert.match(await page.innerText("#facts"), /crash of the JVM; the last state is not at a safepoint/);
  assert.match(await page.innerText("#span-facts"), new RegExp(`^${collections} collections?$`, "m"));
  assert.match(await page.innerText("#timeline-legend"), /Not recorded/);

  const epochs = await listedEpochs(page);
  const gap = epochs.findIndex((epoch) => epoch.after_gap);
  await selectEpochs(page, gap - 1, gap);
  const [start = 0, stop = 0, end = 0] = [gap - 2, gap - 1, gap].map((epoch) => at(epochs, epoch).time_s);
  const middle = ((stop + end) / 2 - start) / (end - start);
  assert.ok((await whereInked(page, ".values", "used")).length > 0);
  assert.ok(await hasInkAt(page, ".values", "gap", middle), "the history does not shade the gap");
  assert.ok(!(await hasInkAt(page, ".values", "used", middle)), "a value is drawn in the gap");

  await selectEpochs(page, gap, gap);
  assert.doesNotMatch(await page.innerText("#span-facts"), /collection|dirtied|safepoint/);
  await press(page, "#timeline", "Enter");
  assert.ok(await hasInkAt(page, "#timeline", "gap", 0.5), "the timeline does not shade the gap");
  for (const line of ["used", "dirty"]) {
    assert.ok(!(await hasInkAt(page, "#timeline", line, 0.5)), `${line} is drawn in the gap`);
  }
  assert.deepEqual(await whereInked(page, "#timeline", "full"), [], "the gap shows as a collection");
  await press(page, "#timeline", "End");
  assert.match(await page.innerText("#span-facts"), /the last state is not at a safepoint/);
}

export async function checkRing(page: Page): Promise<void> {
  const epochs = await listedEpochs(page);
  const dirtied = sum(epochs.filter((epoch) => !epoch.whole_save).map((epoch) => epoch.dirty_pages));
  const saves = epochs.slice(1).filter((epoch) => epoch.whole_save);
  const facts = await page.innerText("#span-facts");
  assert.match(
    facts,
    new RegExp(`^${dirtied.toLocaleString("en-US")} pages dirtied\\n${saves.length} whole save`, "m"),
  );
  assert.match(await page.innerText("#timeline-legend"), /Whole save/);
  await selectEpochs(page, at(saves, 0).epoch, at(saves, 0).epoch);
  await press(page, "#timeline", "Enter");
  assert.ok(await hasInkAt(page, "#timeline", "whole-save", 0.5));
  assert.ok(!(await hasInkAt(page, "#timeline", "dirty", 0.5)));
}
