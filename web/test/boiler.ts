// The report of tests/programs/java/Boiler.java, with the histories of two of its dials, `limit` and `pressure`.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { boxOf, press, whereInked } from "./browser";

const card = (path: string) => `#histories article:has(h3:has-text("${path}"))`;
const valuesIn = (page: Page, path: string) => page.locator(`${card(path)} td:nth-child(3)`).allInnerTexts();

async function checkWholeStacks(page: Page): Promise<void> {
  const bad = page.locator(`${card("limit")} tr`, { has: page.getByText("-1", { exact: true }) });
  assert.match(await bad.locator("summary").innerText(), /Boiler\.setLimit.* from Boiler\.service/);
  await bad.locator("summary").press("Enter");
  const frames = (await bad.locator("pre").innerText()).split("\n");
  assert.equal(frames.length, 33);
  assert.match(frames.at(-1) ?? "", /^at Boiler\.main/);
}

async function checkOddStores(page: Page): Promise<void> {
  const pressure = card("pressure");
  const focusedRow = () => page.innerText(`${pressure} tr:focus`);
  assert.match(await page.innerText(`${pressure} .note`), /^30,00\d changes\. Folded: .* each stack/);
  await press(page, `${pressure} button:text("Highest")`, "Enter");
  assert.match(await focusedRow(), /\s5000\s[^]*Boiler\.runGauge/);
  const around = await valuesIn(page, "pressure");
  await press(page, `${pressure} button:text("Show earlier")`, "Enter");
  assert.deepEqual((await valuesIn(page, "pressure")).slice(50), around);

  const chart = await boxOf(page, `${pressure} .values`);
  const lowest = (await whereInked(page, `${pressure} .values`, "used")).at(-1);
  assert.ok(lowest);
  await page.mouse.click(chart.x + lowest.x, chart.y + lowest.y);
  assert.match(await focusedRow(), /\s-999\s/);

  const filter = `${pressure} input[type=search]`;
  for (const [text, values] of [
    ["-999", ["-999"]],
    ["TAMPER", ["103"]],
    ["<img>", []],
  ] as const) {
    await page.fill(filter, text);
    assert.deepEqual(await valuesIn(page, "pressure"), values);
  }
  await page.fill(filter, "exact");
  await press(page, `${pressure} input[type=checkbox]`, "Space");
  assert.deepEqual(await valuesIn(page, "pressure"), ["100", "103"]);
}

async function checkDoubts(page: Page, firstDialLine: string): Promise<void> {
  const lastRow = (path: string) => page.locator(`${card(path)} tbody tr`).last();
  const site = `Boiler.main(Boiler.java:${firstDialLine})`;
  const touched = await lastRow("DIALS[2048]").innerText();
  assert.match(touched, /Written by "main" \(first-touch; .*first store, not .*last/);
  assert.ok(touched.includes(site), touched);

  const unknown = await lastRow("DIALS[2049]").innerText();
  assert.match(
    unknown,
    /writer unknown: [^]*A lead only: a store to .*\[2048\] by "main"[^]*--watch 'Boiler\.DIALS\[2049\]'/,
  );
  assert.ok(unknown.includes(site), unknown);
  assert.doesNotMatch(unknown, /written/i);
  assert.match(await page.innerText(`${card("DIALS[2049]")} .advice`), /Only the first store to a page/);
}

async function checkToolbarKeepsThePlace(page: Page): Promise<void> {
  await page.evaluate(() => scrollTo(0, 700));
  await press(page, "#from", "Tab", "Tab", "Tab", "Tab", "Tab", "Tab", "Shift+Tab");
  assert.equal(await page.evaluate(() => document.activeElement?.id), "clear");
  assert.equal(await page.evaluate(() => scrollY), 700);
}

export async function checkBoiler(page: Page, firstDialLine: string): Promise<void> {
  const finding = "#findings a:has-text('The heap keeps growing')";
  assert.ok((await boxOf(page, finding)).y < 200);
  await press(page, finding, "Enter");
  const [toolbar, heading] = await Promise.all(
    ["#toolbar", "#leaks h2"].map((each) => page.locator(each).boundingBox()),
  );
  assert.ok(toolbar && heading && heading.y >= toolbar.height && heading.y < 200, `the link led to ${heading?.y}`);
  assert.doesNotMatch(await page.innerText("#suspects-note"), /Nothing keeps growing/);

  assert.doesNotMatch(await page.innerText("#sites"), /no Java stack/);
  assert.match(await page.innerText("#stackless"), /^(main|DestroyJavaVM)\s+\d/m);
  await checkToolbarKeepsThePlace(page);
  await checkWholeStacks(page);
  await checkOddStores(page);
  await checkDoubts(page, firstDialLine);
}
