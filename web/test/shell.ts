import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import type { Page } from "playwright-core";

/** Runs a heapreel command line as a user would paste it, with --json. */
export function answerTo<Answer>(line: string): Answer {
  const { status, stdout, stderr } = spawnSync("bash", ["-c", `${line} --json`], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  assert.ok(status === 0 || (status === 1 && line.startsWith("heapreel diff ")), `${line}: ${stderr}`);
  return JSON.parse(stdout) as Answer;
}

/** The line that the page shows for a subcommand. */
export function shownCommand(page: Page, name: string): Promise<string> {
  return page
    .locator(".command code", { hasText: `heapreel ${name} ` })
    .first()
    .innerText();
}

export interface Epoch {
  epoch: number;
  time_s: number;
  marks: string[];
  after_gap: boolean;
  whole_save: boolean;
  dirty_pages: number;
  stored_pages: number;
}

export async function listedEpochs(page: Page): Promise<Epoch[]> {
  return answerTo((await shownCommand(page, "writes")).replace("writes", "epochs").replace(/ --epoch .*/, ""));
}
