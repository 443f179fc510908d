// Reachable bytes by class, at the states that were searched.

import { chartIn, draw, gapShading, plotArea, timeAxis, tooltip, valueAxis } from "./chart";
import type { Leaks } from "./data";
import { byId, code, element, fill, say, swatch, table } from "./dom";
import { at, largest } from "./lists";
import { samplesAroundSelection } from "./samples";
import { show } from "./state";
import { color } from "./theme";
import { bytes, byteUnit, count, seconds, signed } from "./units";

const CLASSES_DRAWN = 6;

export function showClassGrowth(leaks: Leaks): void {
  const chart = chartIn(byId("classes"));
  show(["selection", "dark"], () => {
    const [first, last] = samplesAroundSelection(leaks.samples);
    const samples = leaks.samples.slice(first, last + 1);
    const gain = (values: number[]) => at(values, last) - at(values, first);
    const leaders = [...leaks.classes.shown]
      .sort((a, b) => gain(b.bytes) - gain(a.bytes) || at(b.bytes, last) - at(a.bytes, last))
      .slice(0, CLASSES_DRAWN);
    const unit = byteUnit(largest(leaders.flatMap((each) => each.bytes.slice(first, last + 1))));
    const colorOf = (rank: number) => color(`series-${rank}`);
    draw(chart, {
      grid: plotArea({}),
      xAxis: timeAxis([at(samples, 0).time, at(samples, -1).time]),
      yAxis: valueAxis(`Reachable, ${unit.name}`),
      tooltip: tooltip("axis", ({ dataIndex }) => [
        `State ${at(samples, dataIndex).epoch}, at ${seconds(at(samples, dataIndex).time)}`,
        `All classes: ${bytes(at(samples, dataIndex).bytes)}`,
        ...leaders.map((each) => `${each.name}: ${bytes(at(each.bytes, first + dataIndex))}`),
      ]),
      series: [
        ...leaders.map((each, rank) => ({
          type: "line" as const,
          color: colorOf(rank),
          symbol: "circle",
          symbolSize: 5,
          data: samples.map((sample, index) => [sample.time, at(each.bytes, first + index) / unit.size]),
        })),
        gapShading(),
      ],
    });
    const rows = leaders.map((each, rank) => [
      element("span", "keyed", swatch(colorOf(rank)), code(each.name)),
      signed(gain(each.bytes), bytes),
      signed(gain(each.counts), count),
    ]);
    fill(byId("classes-table"), table(["Class", ">Growth", ">Objects"], rows));
    const { shown, total } = leaks.classes;
    say(
      byId("classes-note"),
      `From state ${at(samples, 0).epoch} to state ${at(samples, -1).epoch}, the nearest of ${leaks.samples.length} that were traced.`,
      shown.length < total &&
        `Folded: of ${count(total)} classes, the ${count(shown.length)} that vary most are ranked.`,
    );
  });
}
