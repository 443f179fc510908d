// Opens a report in headless Chromium, and watches for anything that it should not do.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium, type Page } from "playwright-core";

const QUIET_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export async function withReport(
  executablePath: string,
  file: string,
  use: (page: Page) => Promise<void>,
): Promise<void> {
  const browser = await chromium.launch({ executablePath, args: QUIET_FLAGS });
  const faults: string[] = [];
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, colorScheme: "light", offline: true });
    page.setDefaultTimeout(30_000);
    const url = pathToFileURL(file).href;
    page.on("console", (message) => faults.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
    page.on("request", (request) => request.url() !== url && faults.push(`request: ${request.url()}`));
    await page.goto(url);
    assert.deepEqual(faults, []);
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

/** The page redraws on the next frame. */
export async function settled(page: Page): Promise<void> {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

export async function press(page: Page, selector: string, ...keys: string[]): Promise<void> {
  await page.focus(selector);
  for (const key of keys) await page.keyboard.press(key);
  await settled(page);
}

export async function selectEpochs(page: Page, first: number, last: number): Promise<void> {
  for (const [input, epoch] of [
    ["#from", first],
    ["#to", last],
  ] as const) {
    await page.fill(input, String(epoch));
    await press(page, input, "Enter");
  }
}

export async function selectedEpochs(page: Page): Promise<number[]> {
  return [Number(await page.inputValue("#from")), Number(await page.inputValue("#to"))];
}

/** The number that a note starts with. */
export async function leadingCount(page: Page, selector: string): Promise<number> {
  return parseInt((await page.innerText(selector)).replaceAll(",", ""));
}

export async function boxOf(page: Page, selector: string) {
  await page.locator(selector).scrollIntoViewIfNeeded();
  const box = await page.locator(selector).boundingBox();
  assert.ok(box, `${selector} is not shown`);
  return box;
}

export function pictureOf(page: Page, selector: string): Promise<string> {
  return page
    .locator(`${selector} canvas`)
    .first()
    .evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
}

/** The pixels of a chart that have one of the page's colours, from the top down. Only those at `column`, if given. */
export function whereInked(
  page: Page,
  selector: string,
  colorName: string,
  column?: number,
): Promise<{ x: number; y: number }[]> {
  return page.locator(`${selector} canvas`).evaluateAll(
    (layers: HTMLCanvasElement[], { name, x }) => {
      const [canvas] = layers;
      if (!canvas) throw new Error("there is no chart");
      const hex = getComputedStyle(canvas).getPropertyValue(`--${name}`).trim().slice(1);
      const wanted = (hex.padEnd(8, "f").match(/../g) ?? []).map((part) => parseInt(part, 16));
      // A chart with many dots has several layers.
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      for (const layer of layers) copy?.drawImage(layer, 0, 0);
      const pixels = copy?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
      const found = [];
      for (let index = x ?? 0; index < pixels.length / 4; index += x === undefined ? 1 : canvas.width) {
        const isNear = (part: number, channel: number) =>
          Math.abs((pixels[index * 4 + channel] ?? 0) - part) <= (channel < 3 ? 6 : part / 2);
        if (wanted.every(isNear)) found.push({ x: index % canvas.width, y: Math.floor(index / canvas.width) });
      }
      return found;
    },
    { name: colorName, x: column },
  );
}
