// tests/report/report_test.cpp runs this with heapreel on PATH. Arguments: CHROMIUM REPORT SCENARIO ARGUMENT.

import type { Page } from "playwright-core";
import { checkBoiler } from "./boiler";
import { withReport } from "./browser";
import { checkCrowded } from "./crowded";
import { checkShowcase } from "./showcase";
import { checkInterrupted, checkRing } from "./unseen";

const scenarios: Record<string, (page: Page, argument: string) => Promise<void>> = {
  showcase: checkShowcase,
  crowded: checkCrowded,
  boiler: checkBoiler,
  interrupted: checkInterrupted,
  ring: checkRing,
  async says(page, text) {
    await page.getByText(text).first().waitFor();
  },
};

const [chromium = "", file = "", name = "", argument = ""] = process.argv.slice(2);
const scenario = scenarios[name];
if (!scenario) throw new Error(`there is no scenario '${name}'`);
void withReport(chromium, file, (page) => scenario(page, argument));
