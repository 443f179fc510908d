// The report of tests/programs/java/Showcase.java, with the histories of `round`, `note` and `TALLY[0]`.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { at, sum } from "../src/lists";
import { boxOf, leadingCount, pictureOf, press, selectedEpochs, selectEpochs, settled } from "./browser";
import { answerTo, listedEpochs, shownCommand, type Epoch } from "./shell";

/** The views must say what the command line says of the selection. */
async function checkAgainstCommands(page: Page, epochs: Epoch[]): Promise<void> {
  const [first = 0, last = 0] = await selectedEpochs(page);
  const writes = await shownCommand(page, "writes");
  assert.ok(writes.includes(` --epoch ${first}..${last} `), writes);
  const sites = answerTo<{ site: string; count: number }[]>(`${writes} 100000`);
  assert.equal(await leadingCount(page, "#writes-note"), sum(sites.map((site) => site.count)));
  const busiest = await page.locator("#sites tbody tr").first().locator("td").allInnerTexts();
  assert.deepEqual(busiest.slice(0, 2), [at(sites, 0).site, at(sites, 0).count.toLocaleString("en-US")]);

  const changedPages = epochs.slice(Math.max(first, 1), last + 1).map((epoch) => epoch.stored_pages);
  assert.equal(await leadingCount(page, "#heat-note"), sum(changedPages));

  const changes = answerTo<{ epoch: number; value: number }[]>(await shownCommand(page, "history"));
  const values = changes.filter(({ epoch }) => epoch >= first && epoch <= last).map(({ value }) => String(value));
  assert.deepEqual(await page.locator("#histories article:first-child td:nth-child(3)").allInnerTexts(), values);
}

async function checkMouse(page: Page, epochs: Epoch[], middle: number): Promise<void> {
  // The selection of everything shows where the plot's edges are.
  await selectEpochs(page, 0, at(epochs, -1).epoch);
  await press(page, "#timeline", "Home", "Shift+End");
  const plot = await boxOf(page, "#selection-band");
  await press(page, "#timeline", "Escape");
  const [start, end] = [at(epochs, 0).time_s, at(epochs, -1).time_s];
  const xOf = (epoch: number) =>
    plot.x + (((at(epochs, epoch - 1).time_s + at(epochs, epoch).time_s) / 2 - start) / (end - start)) * plot.width;
  const heatBefore = await pictureOf(page, "#heat");
  await page.mouse.move(xOf(middle + 8), plot.y + 80);
  await page.mouse.down();
  await page.mouse.move(xOf(middle + 3), plot.y + 80, { steps: 3 });
  await page.mouse.up();
  await settled(page);
  assert.deepEqual(await selectedEpochs(page), [middle + 3, middle + 8]);
  assert.ok((await pictureOf(page, "#heat")) !== heatBefore, "the heat map did not follow");
  await checkAgainstCommands(page, epochs);
  assert.match(await page.innerText("#sites"), /Showcase\.writeLate/);
  assert.doesNotMatch(await page.innerText("#sites"), /writeEarly/);
  assert.match(await page.innerText("#suspects"), /Showcase\.HOARD/);
  assert.match(await page.locator("#classes-table tbody tr").first().innerText(), /^long\[\]\s+\+/);
  for (const name of ["diff", "leaks", "histogram", "threads", "why"]) answerTo(await shownCommand(page, name));
}

async function checkZoomByMouse(page: Page): Promise<void> {
  await press(page, "#timeline", "End", "Shift+PageUp");
  const bandWidth = async () => (await boxOf(page, "#selection-band")).width;
  const [unzoomed, chart, band] = [
    await bandWidth(),
    await boxOf(page, "#timeline"),
    await boxOf(page, "#selection-band"),
  ];
  const slider = { x: chart.x + 53, y: chart.y + chart.height - 12 };
  await page.mouse.move(slider.x, slider.y);
  await page.mouse.down();
  await page.mouse.move(slider.x + chart.width / 3, slider.y, { steps: 4 });
  await page.mouse.up();
  await settled(page);
  const slid = await bandWidth();
  assert.ok(slid > unzoomed * 1.3, "the slider did not zoom");
  await page.mouse.move(band.x + band.width - 2, band.y + 80);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await settled(page);
  assert.ok((await bandWidth()) > slid * 1.2, "the wheel did not zoom");
  await page.click("#clear");
}

async function checkKeyboard(page: Page, epochs: Epoch[]): Promise<void> {
  await press(page, "#timeline", "Escape", "ArrowRight", "ArrowRight", "ArrowRight", "Shift+ArrowRight");
  assert.deepEqual(await selectedEpochs(page), [2, 3]);
  await checkAgainstCommands(page, epochs);
  assert.doesNotMatch(await page.innerText("#sites"), /writeLate/);
  assert.doesNotMatch(await page.innerText("#suspects"), /HOARD/);

  const narrow = (await boxOf(page, "#selection-band")).width;
  await press(page, "#timeline", "Enter");
  assert.ok((await boxOf(page, "#selection-band")).width > narrow * 1.5, "Enter did not zoom");
  await press(page, "#timeline", "0");
  assert.equal(Math.round((await boxOf(page, "#selection-band")).width), Math.round(narrow));

  await press(page, "#sites-first", "Space");
  await press(page, "#flame", "ArrowDown", "ArrowDown", "Enter");
  assert.match(await page.innerText("#flame-cursor"), /^Showcase\.writeEarly\(Showcase\.java:\d+\): /);
  await press(page, "#clear", "Enter");
  assert.equal(await page.innerText("#span-title"), "The whole recording");
}

async function checkTextStaysText(page: Page, epochs: Epoch[], oddName: string): Promise<void> {
  const tooltipAt = async (chart: string, across: number, down: number) => {
    const box = await boxOf(page, chart);
    await page.mouse.move(box.x + box.width * across, box.y + down, { steps: 2 });
    return page.locator(`${chart} .tooltip`).filter({ hasText: oddName }).waitFor();
  };
  const marked = epochs.findIndex((epoch) => epoch.marks.includes(oddName));
  await selectEpochs(page, marked, marked);
  assert.ok((await page.innerText("#span-facts")).includes(oddName));
  await press(page, "#timeline", "Enter");
  await tooltipAt("#timeline", 0.5, 80);
  await press(page, "#clear", "Enter");

  await page.selectOption("#thread", { label: oddName });
  await settled(page);
  await tooltipAt("#flame", 0.5, 28);
  const writes = answerTo<{ thread: string }[]>((await shownCommand(page, "writes")).replace(/ --top$/, ""));
  assert.deepEqual([...new Set(writes.map((write) => write.thread))], [oddName]);
  assert.equal(await leadingCount(page, "#writes-note"), writes.length);
  assert.ok((await page.innerText("#histories article:nth-child(2)")).includes(JSON.stringify(oddName)));
  assert.equal(await page.locator("script").count(), 2);
  assert.equal(await page.locator("img").count(), 0);
}

async function checkBusyWatch(page: Page, middle: number): Promise<void> {
  const tally = "#histories article:last-child";
  await selectEpochs(page, middle, middle);
  assert.match(await page.innerText(`${tally} .note`), /^20,000 changes\. Folded: /);
  await selectEpochs(page, middle + 1, middle + 2);
  assert.equal(await page.innerText(`${tally} .note`), "2 changes.");
  assert.deepEqual(await page.locator(`${tally} td:nth-child(3)`).allInnerTexts(), ["20001", "20002"]);
  assert.match(await page.innerText(`${tally} summary >> nth=0`), /\(exact\), stack \d+: Showcase\./);
}

async function checkLooks(page: Page): Promise<void> {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const [light, lightChart] = [await background(), await pictureOf(page, "#timeline")];
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForSelector("html[data-theme=dark]");
  await settled(page);
  assert.notEqual(await background(), light);
  assert.ok((await pictureOf(page, "#timeline")) !== lightChart, "the timeline did not turn dark");
  await press(page, "#theme", "Enter");
  assert.equal(await background(), light);

  await page.setViewportSize({ width: 380, height: 800 });
  await settled(page);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
}

export async function checkShowcase(page: Page, oddName: string): Promise<void> {
  const epochs = await listedEpochs(page);
  assert.match(await page.innerText("#findings"), /leak suspect.*Showcase\.HOARD/);
  await checkAgainstCommands(page, epochs);
  const middle = epochs.findIndex((epoch) => epoch.marks.includes("middle"));
  await checkMouse(page, epochs, middle);
  await checkZoomByMouse(page);
  await checkBusyWatch(page, middle);
  await checkKeyboard(page, epochs);
  await checkTextStaysText(page, epochs, oddName);
  await checkLooks(page);
}
