// A history's numbers over time.

import { chartIn, draw, plotArea, shading, timeAxis, tooltip, valueAxis } from "../chart";
import type { Chart, LinePoint } from "../chart";
import { data, type Change, type History, type TimeRange } from "../data";
import { at } from "../lists";
import { color } from "../theme";
import { seconds } from "../units";
import type { Causes } from "./causes";

/** How far from a dot a click may be, in pixels. */
const REACH = 30;

/** In order, and none overlapping another. */
function merged(ranges: TimeRange[]): TimeRange[] {
  const result: TimeRange[] = [];
  for (const [start, end] of [...ranges].sort((a, b) => a[0] - b[0])) {
    const previous = result.at(-1);
    if (previous && start <= previous[1]) previous[1] = Math.max(previous[1], end);
    else result.push([start, end]);
  }
  return result;
}

/** Each value holds until the next change, or until `end`. Where changes could go unseen there is no line. */
function levels(changes: Change[], blind: TimeRange[], end: number): LinePoint[] {
  const points: LinePoint[] = [];
  let next = 0;
  changes.forEach(([, time, , number], index) => {
    const until = changes[index + 1]?.[1] ?? end;
    while (next < blind.length && at(blind, next)[1] <= time) next++;
    let from = time;
    for (let each = next; each < blind.length && at(blind, each)[0] < until; each++) {
      const [start, stop] = at(blind, each);
      if (start >= from) points.push([from, number], [start, number]);
      points.push([Math.max(start, from), null]);
      from = stop;
    }
    if (from < until || from === time) points.push([from, number], [until, number]);
  });
  return points;
}

export class ValueChart {
  private readonly chart: Chart;
  private readonly blind: TimeRange[];
  private dots: Change[] = [];

  constructor(
    host: HTMLElement,
    history: History,
    private readonly causes: Causes,
    pick: (change: Change) => void,
  ) {
    this.chart = chartIn(host);
    this.blind = merged([...data.timeline.gaps, ...history.unwatched.times]);
    this.chart.getZr().on("click", ({ offsetX, offsetY }) => {
      const nearest = this.dotNear(offsetX, offsetY);
      if (nearest) pick(nearest);
    });
  }

  private dotNear(x: number, y: number): Change | undefined {
    let nearest: Change | undefined;
    let least = REACH;
    for (const dot of this.dots) {
      const [dotX = 0, dotY = 0] = this.chart.convertToPixel({ gridIndex: 0 }, [dot[1], dot[3] ?? 0]);
      const distance = Math.hypot(dotX - x, dotY - y);
      if (distance < least) [nearest, least] = [dot, distance];
    }
    return nearest;
  }

  /** A line claims that the value stood still between two changes, so it is drawn only if none was left out. */
  show(changes: Change[], isWhole: boolean, range: TimeRange): void {
    const dots = (this.dots = changes.filter((change) => change[3] !== null));
    const numbers = dots.map(([, , , number]) => number ?? 0);
    const extremes = [Math.min(...numbers), Math.max(...numbers)].map((number) => numbers.indexOf(number));
    draw(this.chart, {
      grid: plotArea({ top: 10 }),
      xAxis: timeAxis(range),
      yAxis: { ...valueAxis(""), scale: true },
      tooltip: tooltip("item", ({ dataIndex }) => {
        const [epoch, time, value, , cause] = at(dots, dataIndex);
        return [value, `Epoch ${epoch}, at ${seconds(time)}`, ...this.causes.inBrief(cause), "Click for its row"];
      }),
      series: [
        {
          type: "scatter",
          color: color("used"),
          symbolSize: (_, { dataIndex }) => (dots.length > 300 && !extremes.includes(dataIndex) ? 4 : 8),
          progressive: 0,
          data: dots.map(([, time, , number]) => [time, number]),
        },
        {
          type: "line",
          color: color("used"),
          silent: true,
          showSymbol: false,
          data: isWhole ? levels(changes, this.blind, range[1]) : [],
        },
        shading(this.blind, "gap"),
      ],
    });
  }
}
