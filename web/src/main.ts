import { showClassGrowth } from "./class_growth";
import { showCommands } from "./commands";
import { data } from "./data";
import { byId, element, fill, say } from "./dom";
import { showFindings } from "./findings";
import { showHeatMap } from "./heat_map";
import { showHistories } from "./history/histories";
import { showSuspects } from "./suspects";
import { showTheme } from "./theme";
import { showTimeline } from "./timeline";
import { showToolbar } from "./toolbar";
import { showWriteSites } from "./write_sites";

const { recording, leaks } = data;
document.title = `${recording.name} · heapreel`;
say(byId("name"), recording.name);
fill(
  byId("facts"),
  ...recording.facts.map(([name, value]) => element("span", "", element("b", "", name), ` ${value}`)),
);

// First, as the charts read its colours.
showTheme();
showFindings();
showToolbar();
showTimeline();
showCommands();
showHeatMap();
if ("failure" in leaks) {
  byId("classes").hidden = true;
  for (const id of ["classes-note", "suspects-note"]) say(byId(id), `Not shown: ${leaks.failure}.`);
} else {
  showClassGrowth(leaks);
  showSuspects(leaks);
}
showWriteSites();
showHistories();
