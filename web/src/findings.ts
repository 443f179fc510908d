// What a reader should not have to scroll down to learn.

import { data, type Leaks } from "./data";
import { byId, code, element, fill, type Child } from "./dom";
import { sum } from "./lists";
import { UNEXPLAINED } from "./suspects";
import { bytes, counted, signed } from "./units";

const LONGEST_PATH = 80;

function link(id: string, text: string): HTMLElement {
  const made = element("a", "", text);
  made.href = `#${id}`;
  return made;
}

function leakFindings({ suspects, unexplainedGrowth }: Leaks): Child[] {
  const [first] = suspects.shown;
  return [
    first !== undefined &&
      element(
        "p",
        "warning",
        link("leaks", counted(suspects.total, "leak suspect")),
        suspects.total > 1 ? ", first " : ": ",
        code(first.path.length > LONGEST_PATH ? `${first.path.slice(0, LONGEST_PATH)}…` : first.path),
        `, ${signed(first.growth, bytes)}`,
      ),
    unexplainedGrowth && element("p", "warning", link("leaks", UNEXPLAINED)),
  ];
}

export function showFindings(): void {
  const { leaks, histories } = data;
  const changes = sum(histories.shown.map((history) => sum(history.counts)));
  const paths = counted(histories.shown.length, "path");
  fill(
    byId("findings"),
    ...("failure" in leaks ? [] : leakFindings(leaks)),
    histories.total > 0 && element("p", "", link("history", `History of ${paths}`), `: ${counted(changes, "change")}`),
  );
}
