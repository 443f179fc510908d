// The report of a recording that is too large to embed whole, and has the same number of writes in each epoch.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { leadingCount, selectEpochs } from "./browser";

export async function checkCrowded(page: Page, writesPerEpoch: string): Promise<void> {
  const checkNoneLost = async (first: number, last: number) => {
    const note = await page.innerText("#writes-note");
    const [, from = NaN, to = NaN] = /in epochs (\d+) to (\d+)/.exec(note)?.map(Number) ?? [];
    assert.ok(from <= first && to >= last && to - from < last - first + 100, note);
    assert.equal(await leadingCount(page, "#writes-note"), (to - from + 1) * Number(writesPerEpoch));
    assert.match(note, /have a rare stack.*differ only in numbers/);
    assert.equal(from < first || to > last, note.includes("wider than the selection"));
  };
  await checkNoneLost(0, Number(await page.inputValue("#to")));
  assert.match(await page.innerText("#timeline-note"), /longest of [\d,]+ collections.* marks are shown/);
  await selectEpochs(page, 1001, 1100);
  await checkNoneLost(1001, 1100);
}
